//! ntfy: push messages to a topic, with buttons that post an answer to a second topic.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Method, RequestBuilder, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use crate::http::{Refusal, Response, exchange};
use crate::line_stream::LineStream;
use crate::registry::Backend;
use crate::render::{Style, Texts};
use crate::setting::{Id, Server, is_maskable};
use crate::text::{Limit, cut, join, one_line};
use crate::{
    Alert, Answer, Channel, Checked, Destination, EnvName, Failure, Http, Invalid, Listen, Offer, Poll,
    Receipt, Secret, Spec, Urgency, Withdraw, looks_random, read_settings,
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

const MAX_TOPIC_CHARS: usize = 64;
const MAX_BUTTONS: usize = 3;
const REPLY_SUFFIX: &str = "-reply";
/// The server sends a line at least every 45 s, so a longer silence means a dead connection.
const LONGEST_SILENCE: Duration = Duration::from_secs(48);
const ROUND: Duration = Duration::from_secs(55);
/// Strangers may be able to post to the reply topic, and each notice counts towards the daily quota.
const NOTICES_PER_HOUR: usize = 5;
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
    /// The server's address. Left out, it is https://ntfy.sh.
    #[serde(default = "public_server")]
    server: Server,
    /// An access token, for a protected topic.
    token: Option<Secret>,
    /// Whether alerts carry buttons that answer the request. Needs a long random topic, or a protected one.
    #[serde(default)]
    answer: bool,
    /// Kept open between rounds, with its cursor, as each new request counts towards the rate limit.
    #[serde(skip)]
    replies: Mutex<Option<(String, LineStream)>>,
}

fn public_server() -> Server {
    Server::hosted("https://ntfy.sh")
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
        if self.answer && self.reply_topic().len() > MAX_TOPIC_CHARS {
            return Err(invalid("must have at most 58 characters for `answer`, which adds -reply to it"));
        }
        if self.answer && self.token.is_none() && !looks_random(topic) {
            let reason = "lets whoever reads the topic answer, so it needs a topic with 20 or more random \
                          letters and digits in a row, or a protected topic and a `token`";
            return Err(Invalid::new("answer", reason));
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

    /// JSON goes to the server's root: on a topic's URL it would become the text.
    async fn publish(&self, mut message: Value, http: &Http) -> Result<(), Failure> {
        message["topic"] = self.topic.expose().into();
        let response = exchange(self.request(Method::POST, &[""], http)?.json(&message)).await?;
        let is_taken = response.created_id("/id").is_some() || response.is_cut_success();
        if is_taken { Ok(()) } else { Err(failure(&response)) }
    }

    /// What makes buttons unsafe or useless on this server as it is set up now.
    async fn obstacle_to_buttons(&self, http: &Http) -> Result<Option<Failure>, Failure> {
        let reply_topic = self.reply_topic();
        if !looks_random(self.topic.expose()) {
            for topic in [self.topic.expose(), &reply_topic] {
                match exchange(http.get(self.public_url(&[topic, "auth"]))?).await? {
                    response if is_denial(&response) => {}
                    response if response.is_success() => {
                        let cure = "Deny anonymous reading of it and its -reply topic, or use a random name";
                        return Ok(Some(Failure::rejected("anyone could read this topic and answer", cure)));
                    }
                    response => return Err(failure(&response)),
                }
            }
        }
        let button_url = self.public_url(&[&reply_topic]);
        let logs_in = self.token.is_some() || button_url != self.server.join(&[&reply_topic]);
        if logs_in && !may_write(http.post(button_url)?).await? {
            let cure = "Give everyone write-only access to the topic's name with -reply added";
            return Ok(Some(Failure::rejected("buttons may not post to the reply topic", cure)));
        }
        Ok(None)
    }

    /// The buttons for `offer`, and a line on what they leave to the terminal.
    async fn buttons(&self, offer: &Offer, http: &Http) -> (Vec<Value>, String) {
        // In doubt the alert still goes out, without buttons.
        if let Some(obstacle) = self.obstacle_to_buttons(http).await.unwrap_or_else(Some) {
            return (
                Vec::new(),
                format!("Answer in the terminal: {}.", cut(&obstacle.cause, Limit::Bytes(150))),
            );
        }
        let url = self.public_url(&[&self.reply_topic()]);
        let buttons = offer.choices.iter().take(MAX_BUTTONS).map(|choice| {
            json!({
                "action": "http", "label": choice.button_label(), "url": url.as_str(), "method": "POST",
                "body": choice.token, "clear": true,
            })
        });
        let note = match offer.choices.len() {
            0..=MAX_BUTTONS => "",
            _ => "Only three options fit here. For the others, use the terminal.",
        };
        (buttons.collect(), note.into())
    }

    /// Whether another notice of a refused answer may go out. The count is kept for the whole process,
    /// because each job opens its channel anew.
    fn may_send_notice(&self) -> bool {
        static SENT: Mutex<BTreeMap<Url, Vec<Instant>>> = Mutex::new(BTreeMap::new());
        let mut sent = SENT.lock().unwrap_or_else(PoisonError::into_inner);
        let times = sent.entry(self.public_url(&[self.topic.expose()])).or_default();
        times.retain(|time| time.elapsed() < Duration::from_secs(3600));
        if times.len() >= NOTICES_PER_HOUR {
            return false;
        }
        times.push(Instant::now());
        true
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

/// Adds one line of the reply topic's stream to `poll`. What cannot be a token is passed over.
fn read_line(line: &str, poll: &mut Poll) {
    let event: Value = serde_json::from_str(line).unwrap_or_default();
    let (Some("message"), Some(id)) = (event["event"].as_str(), event["id"].as_str()) else { return };
    poll.cursor = id.into();
    let token = event["message"].as_str().unwrap_or_default();
    if token.len() <= 64 && Id::is_made_of(token, |c| c.is_ascii_alphanumeric() || c == '.') {
        poll.answers.push(Answer { id: id.into(), token: token.into(), ..Answer::default() });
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
        let texts = Texts::of(alert);
        let mut message = json!({
            "title": texts.title,
            // Phones' push services cut at 4,000 bytes, metadata included.
            "message": texts.plain(Limit::Bytes(3000), 750),
            "priority": priority(alert),
            "tags": [Style::of(alert).emoji_name],
            "sequence_id": alert.id,
        });
        if let Some(offer) = alert.offer.as_ref().filter(|offer| self.answer && offer.can_be_shown()) {
            let (buttons, note) = self.buttons(offer, http).await;
            message["message"] = join([offer.request.as_str(), &note, &texts.footer], "\n\n").into();
            message["actions"] = buttons.into();
        }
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
        let obstacle = if self.answer { self.obstacle_to_buttons(http).await? } else { None };
        obstacle.map_or(Ok(Checked::Credential), Err)
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        Some(self)
    }

    fn as_listen(&self) -> Option<&dyn Listen> {
        if self.answer { Some(self) } else { None }
    }
}

#[async_trait]
impl Withdraw for Ntfy {
    async fn withdraw(&self, _: &Alert, sent: &Receipt, _: &str, http: &Http) -> Result<(), Failure> {
        let clear = self.request(Method::PUT, &[self.topic.expose(), &sent.message, "clear"], http)?;
        match exchange(clear).await? {
            // A server before 2.16 cannot clear, and never will.
            response if response.is_success() || response.status == 404 => Ok(()),
            response => Err(failure(&response)),
        }
    }
}

#[async_trait]
impl Listen for Ntfy {
    fn stream_name(&self) -> String {
        self.public_url(&[&self.reply_topic()]).into()
    }

    async fn listen(&self, cursor: &str, since: u64, http: &Http) -> Result<Poll, Failure> {
        let deadline = Instant::now() + ROUND;
        let start = if cursor.is_empty() { (since / 1000).to_string() } else { cursor.into() };
        let kept = self.replies.lock().unwrap_or_else(PoisonError::into_inner).take();
        let mut stream = match kept {
            // A listener that starts anew may do so because the network has changed.
            Some((at, stream)) if at == cursor => stream,
            _ => {
                let request = self.request(Method::GET, &[&self.reply_topic(), "json"], http)?;
                LineStream::open(request.query(&[("since", &start)]), failure).await?
            }
        };
        let mut poll = Poll { answers: Vec::new(), cursor: start };
        while poll.answers.is_empty() && Instant::now() < deadline {
            let dead_at = stream.heard_at() + LONGEST_SILENCE;
            match timeout_at(deadline.min(dead_at), stream.lines()).await {
                Ok(lines) => {
                    for line in lines? {
                        read_line(&line, &mut poll);
                    }
                }
                // The stream is dropped, so the next call connects again.
                Err(_) if dead_at <= deadline => return Ok(poll),
                Err(_) => break,
            }
        }
        *self.replies.lock().unwrap_or_else(PoisonError::into_inner) = Some((poll.cursor.clone(), stream));
        Ok(poll)
    }

    /// A taken answer needs no message: its alert is cleared.
    async fn acknowledge(&self, _: &Answer, taken: bool, text: &str, http: &Http) -> Result<(), Failure> {
        if taken || !self.may_send_notice() {
            return Ok(());
        }
        let notice = json!({
            "title": "Your answer changed nothing",
            "message": cut(&one_line(text), Limit::Bytes(500)),
            "tags": ["warning"],
            "sequence_id": "refused-answer",
        });
        self.publish(notice, http).await
    }
}
