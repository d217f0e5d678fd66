//! ntfy: push messages to a topic, with buttons that post an answer to a second topic.

mod answers;
mod buttons;
mod phone;

use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Method, RequestBuilder, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{Refusal, Response, exchange};
use crate::line_stream::LineStream;
use crate::registry::Backend;
use crate::render::{Style, Texts};
use crate::setting::{Id, Server, is_maskable};
use crate::text::Limit;
use crate::{
    Alert, Caveat, Channel, Checked, Destination, EnvName, Failure, Http, Invalid, Listen, Receipt, Secret,
    Spec, Urgency, Withdraw, looks_random, read_settings,
};

pub(super) static SPEC: Spec = Spec {
    env: &[
        EnvName { name: "NTFY_TOPIC", key: "topic" },
        EnvName { name: "NTFY_SERVER", key: "server" },
        EnvName { name: "NTFY_TOKEN", key: "token" },
    ],
    body_room: 2000,
    can_be_silent: true,
    is_personal: |_| true,
    ..Spec::of::<Ntfy>(
        "ntfy",
        "Push messages to a phone through ntfy, with no account needed.",
        r#"{"topic": "claude-x7k2m9q4w8r3t6z1b5n0", "server": "{server}"}"#,
    )
};

const PUBLIC_SERVER: &str = "https://ntfy.sh";
const MAX_TOPIC_CHARS: usize = 64;
const REPLY_SUFFIX: &str = "-reply";
const GET_ACCESS: &str = "Set `token` (NTFY_TOKEN) to one that may use the topic";
const REFUSALS: &[Refusal] = &[
    (
        &["42908"],
        "the daily message quota is used up",
        "Wait a day, route fewer events here, or use your own server",
    ),
    (&["40101"], "the token was refused", "Make a new access token"),
    (&["40301"], "the topic is protected", GET_ACCESS),
    (&["40009", "40010"], "the server does not allow this topic", "Choose another name"),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Ntfy {
    /// The topic's name or whole URL. Whoever knows an open topic can read it, so make it long and random.
    topic: Secret,
    /// The server's address. Left out, it is https://ntfy.sh. A login goes in as user:password@host.
    #[serde(default = "public_server")]
    #[schemars(extend("default" = PUBLIC_SERVER))]
    server: Server,
    /// An access token, for a protected topic.
    token: Option<Secret>,
    /// Whether alerts carry buttons that answer the request. Needs a long random topic, or a protected one.
    #[serde(default)]
    answer: bool,
    /// Whether questions carry Yes and No, and failures Continue. The topic must be as for `answer`.
    #[serde(default)]
    reply: bool,
    /// Kept open between rounds, with its cursor, as each new request counts towards the rate limit.
    #[serde(skip)]
    replies: Mutex<Option<(String, LineStream)>>,
}

fn public_server() -> Server {
    Server::hosted(PUBLIC_SERVER)
}

impl Backend for Ntfy {
    fn validated(mut self) -> Result<Self, Invalid> {
        let invalid = |reason: &str| Invalid::new("topic", reason);
        if self.topic.expose().contains('/') {
            let url = Server::try_from(self.topic.expose().to_owned()).map_err(invalid)?;
            let Some((server, topic)) = url.split_last_segment() else {
                return Err(invalid("is a server's address with no topic after it"));
            };
            self.server = server;
            self.topic = topic.try_into().map_err(invalid)?;
        }
        let topic = self.topic.expose();
        let is_name = Id::is_made_of(topic, |c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        if !is_name || topic.len() > MAX_TOPIC_CHARS {
            return Err(invalid("must be 1 to 64 letters, digits, hyphens and underscores"));
        }
        let key = if self.answer { "answer" } else { "reply" };
        if self.listens() && self.reply_topic().len() > MAX_TOPIC_CHARS {
            return Err(invalid(&format!(
                "must have at most 58 characters for `{key}`, which adds -reply to it"
            )));
        }
        if self.listens() && self.token.is_none() && !looks_random(topic) {
            let reason = "lets whoever reads the topic answer, so it needs a topic with 20 or more random \
                          letters and digits in a row, or a protected topic and a `token`";
            return Err(Invalid::new(key, reason));
        }
        Ok(self)
    }
}

/// The address at which a phone subscribes to an ntfy destination. It holds the topic, but no login.
pub fn ntfy_topic_url(destination: &Destination) -> Option<Url> {
    if destination.kind != SPEC.kind {
        return None;
    }
    let ntfy = read_settings::<Ntfy>(&destination.settings).and_then(Ntfy::validated).ok()?;
    Some(ntfy.public_url(&[ntfy.topic.expose()]))
}

impl Ntfy {
    fn listens(&self) -> bool {
        self.answer || self.reply
    }

    fn reply_topic(&self) -> String {
        format!("{}{REPLY_SUFFIX}", self.topic.expose())
    }

    fn request(&self, method: Method, path: &[&str], http: &Http) -> Result<RequestBuilder, Failure> {
        let request = http.request(method, self.server.join(path))?;
        Ok(match &self.token {
            Some(token) => request.bearer_auth(token.expose()),
            None => request,
        })
    }

    /// A URL as a stranger or a button would use it: with no login of any kind.
    fn public_url(&self, path: &[&str]) -> Url {
        let mut url = self.server.join(path);
        url.set_query(None);
        url.set_password(None).and_then(|()| url.set_username("")).expect("an HTTP URL has a host");
        url
    }

    /// Whether this is ntfy.sh without an account, which counts each message against a daily quota.
    fn has_free_quota(&self) -> bool {
        self.server.host() == public_server().host() && self.token.is_none()
    }

    /// A button clears its own alert, so a second clear is left out where it would use up the quota.
    fn needs_clear(&self, alert: &Alert) -> bool {
        !(self.has_free_quota() && alert.offer.as_ref().is_some_and(answers::was_cleared))
    }

    fn message(&self, alert: &Alert) -> Value {
        let texts = Texts::of(alert);
        json!({
            "topic": self.topic.expose(),
            "title": texts.title,
            // The server turns 4,096 bytes into an attachment.
            "message": texts.plain(Limit::Bytes(3000), 750),
            "priority": priority(alert),
            "tags": [Style::of(alert).emoji_name],
            "sequence_id": alert.id,
        })
    }

    /// JSON goes to the server's root: on a topic's URL it would become the text.
    async fn publish(&self, message: Value, http: &Http) -> Result<(), Failure> {
        let response = exchange(self.request(Method::POST, &[""], http)?.json(&message)).await?;
        let is_taken = response.created_id("/id").is_some() || response.is_cut_success();
        if is_taken { Ok(()) } else { Err(failure(&response)) }
    }
}

fn is_denial(response: &Response) -> bool {
    matches!(response.status, 401 | 403)
}

/// Tests write access with a message that cannot be published: access is checked before its priority.
async fn may_write(request: RequestBuilder) -> Result<bool, Failure> {
    match exchange(request.header("X-Priority", "none")).await? {
        response if response.field("/code").as_deref() == Some("40007") => Ok(true),
        response if is_denial(&response) => Ok(false),
        response => Err(failure(&response)),
    }
}

fn failure(response: &Response) -> Failure {
    let code = response.field("/code").unwrap_or_default();
    response.refusal(&code, REFUSALS).unwrap_or_else(|| match response.status {
        // ntfy names no delay, and allows one more request every 5 s.
        429 => Failure::rate_limited(response.retry_after.or(Some(Duration::from_secs(5)))),
        _ => response.failure(&code),
    })
}

fn priority(alert: &Alert) -> u8 {
    match alert.urgency {
        _ if alert.is_silent() => 2,
        Urgency::Low | Urgency::Normal => 3,
        Urgency::High => 4,
        Urgency::Critical => 5,
    }
}

#[async_trait]
impl Channel for Ntfy {
    fn address(&self) -> String {
        self.server.host()
    }

    fn secrets(&self) -> Vec<&str> {
        let topic = Some(&self.topic).filter(|topic| is_maskable(topic.expose()));
        self.server.secrets_with(topic.into_iter().chain(&self.token))
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let offer = alert
            .offer
            .as_ref()
            .filter(|offer| self.listens() && offer.can_be_shown() && !offer.choices.is_empty());
        let message = match offer {
            Some(offer) => self.offering(alert, offer, http).await,
            None => self.message(alert),
        };
        self.publish(message, http).await.map(|()| Receipt::of(&alert.id))
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        let topic = self.topic.expose();
        let response = exchange(self.request(Method::GET, &[topic, "auth"], http)?).await?;
        let may_read = response.is_success() && response.json()["success"] == true;
        // That tested reading. Where access is controlled, the right to write may differ.
        let is_guarded = response.status == 403 || (may_read && self.token.is_some());
        if is_guarded && !may_write(self.request(Method::POST, &[topic], http)?).await? {
            return Err(Failure::rejected("writing to the topic is forbidden (403)", GET_ACCESS));
        }
        if !is_guarded && !may_read {
            return Err(failure(&response));
        }
        let obstacle = if self.listens() { self.obstacle_to_buttons(http).await? } else { None };
        obstacle.map_or(Ok(Checked::Credential), Err)
    }

    fn caveat(&self) -> Option<Caveat> {
        self.has_free_quota().then(|| {
            Caveat::new(
                "ntfy.sh takes 250 messages a day for free, and an alert, its withdrawal and a press each count",
                "If you come near that, set `min_turn` on a route, or use your own server",
            )
        })
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        Some(self)
    }

    fn as_listen(&self) -> Option<&dyn Listen> {
        if self.listens() { Some(self) } else { None }
    }
}

#[async_trait]
impl Withdraw for Ntfy {
    fn clears_for_free(&self) -> bool {
        self.server.host() != public_server().host()
    }

    async fn withdraw(&self, alert: &Alert, sent: &Receipt, _: &str, http: &Http) -> Result<(), Failure> {
        if !self.needs_clear(alert) {
            return Ok(());
        }
        let clear = self.request(Method::PUT, &[self.topic.expose(), &sent.message, "clear"], http)?;
        match exchange(clear).await? {
            // A server before 2.16 cannot clear, and never will.
            response if response.is_success() || response.status == 404 => Ok(()),
            response => Err(failure(&response)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Choice, Offer, Sign};

    #[test]
    fn only_the_free_public_server_is_spared_the_clear_after_a_press() {
        let offering = |token: &str| {
            let choices = vec![Choice { label: "Allow".into(), token: token.into(), sign: Sign::Yes }];
            Alert { offer: Some(Offer { request: "ls".into(), choices }), ..Alert::default() }
        };
        let public: Ntfy = read_settings(&json!({ "topic": "alerts" })).unwrap();
        let own: Ntfy = read_settings(&json!({ "topic": "alerts", "server": "localhost" })).unwrap();
        answers::note_press("pressed");
        assert!(!public.needs_clear(&offering("pressed")));
        assert!(public.needs_clear(&offering("other")) && own.needs_clear(&offering("pressed")));
        assert!(public.caveat().unwrap().text.contains("250") && own.caveat().is_none());
    }
}
