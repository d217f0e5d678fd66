//! A Matrix room. Messages are not end-to-end encrypted.

mod answers;
mod event;
mod sync;

use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Method, RequestBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{Refusal, Response, exchange};
use crate::reactions;
use crate::registry::Backend;
use crate::render::{Marks, Markup, escape_html, mention_for, present, wrap};
use crate::setting::{Handle, Id, Server};
use crate::text::{Limit, escape_markup, join};
use crate::{
    Alert, Caveat, Channel, Checked, Failure, Http, Invalid, Listen, Offer, Receipt, Secret, Spec, Withdraw,
};

pub(super) static SPEC: Spec = Spec {
    body_room: 3000,
    can_be_silent: true,
    ..Spec::of::<Matrix>(
        "matrix",
        "Messages in a Matrix room.",
        r#"{"server": "{server}", "token": "syt_aB3dE5fG7hJ9kL1m", "room": "!aBcDeF:example.org"}"#,
    )
};

const MARKUP: Markup = Markup {
    text: escape_html,
    block: Marks::new("<pre><code>", "</code></pre>", escape_markup),
    line_break: "<br>",
    paragraph_break: "<br><br>",
    ..Markup::HTML
};

const LASTING_TOKEN: &str = "Get one that lasts from the server's /login with the account's password. One copied from Element expires";
const REFUSALS: &[Refusal] = &[
    (&["M_UNKNOWN_TOKEN", "M_MISSING_TOKEN"], "the access token was refused or has expired", LASTING_TOKEN),
    (&["M_FORBIDDEN"], "the account may not use the room", "Check `room`, and join it with that account"),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Matrix {
    /// The homeserver's address.
    server: Server,
    /// The access token of the account that posts. Use a second account: your own messages never notify you.
    token: Secret,
    /// The room's ID, which starts with `!`. The account must have joined it.
    room: Id,
    /// Who to ping on urgent alerts: a user ID such as @me:example.org, or `room`.
    mention: Option<Handle>,
    /// Whether alerts carry reactions that answer the request. The room must not be encrypted.
    #[serde(default)]
    answer: bool,
    /// Whether your reply to an alert goes to its session, where it can run code.
    #[serde(default)]
    reply: bool,
    /// The one person who may answer and reply, as a whole user ID such as @me:example.org.
    user_id: Option<Id>,
}

impl Backend for Matrix {
    fn validated(self) -> Result<Self, Invalid> {
        if !self.room.as_str().starts_with('!') {
            return Err(Invalid::new("room", "must be the ID that starts with !, from the room's settings"));
        }
        if self.mention.as_ref().map(Handle::as_str).is_some_and(|name| name != "room" && !name.contains(':'))
        {
            return Err(Invalid::new("mention", "must be a whole user ID such as @me:example.org, or room"));
        }
        match self.user_id.as_ref().map(Id::as_str) {
            None if self.listens() => Err(Invalid::missing_user_id()),
            Some(user) if !user.starts_with('@') || !user.contains(':') || user.contains(' ') => {
                Err(Invalid::new("user_id", "must be a whole user ID such as @me:example.org"))
            }
            _ => Ok(self),
        }
    }
}

impl Matrix {
    fn listens(&self) -> bool {
        self.answer || self.reply
    }

    fn offer<'a>(&self, alert: &'a Alert) -> Option<&'a Offer> {
        alert.offer.as_ref().filter(|offer| self.listens() && offer.can_be_shown())
    }

    /// A request to `path` under `/_matrix/client`.
    fn api(&self, method: Method, path: &[&str], http: &Http) -> Result<RequestBuilder, Failure> {
        let url = self.server.join(&[&["_matrix", "client"], path].concat());
        Ok(http.request(method, url)?.bearer_auth(self.token.expose()))
    }

    fn request(&self, method: Method, in_room: &[&str], http: &Http) -> Result<RequestBuilder, Failure> {
        self.api(method, &[&["v3", "rooms", self.room.as_str()], in_room].concat(), http)
    }

    /// The message for a new alert, which says what each of its reactions means.
    fn first_content(&self, alert: &Alert) -> Value {
        let offer = self.offer(alert);
        let mut content = self.content(alert, None);
        if let Some(legend) = offer.and_then(reactions::legend) {
            let plain = format!("\n\n{legend}");
            let html = format!("<p>{}</p>", escape_html(&legend));
            for (key, ending) in [("body", plain), ("formatted_body", html)] {
                content[key] = format!("{}{ending}", content[key].as_str().unwrap_or_default()).into();
            }
        }
        content
    }

    fn offer_reactions(&self, alert: &Alert, event_id: &str, http: &Http) -> Result<(), Failure> {
        static QUEUE: reactions::Queue = reactions::Queue::new(Duration::ZERO);
        let mut requests = Vec::new();
        for (number, emoji) in reactions::emojis(self.offer(alert)).into_iter().enumerate() {
            let relation = json!({ "rel_type": "m.annotation", "event_id": event_id, "key": emoji.text });
            let transaction = format!("{}.reaction{number}", alert.id);
            let request = self.request(Method::PUT, &["send", "m.reaction", &transaction], http)?;
            requests.push(request.json(&json!({ "m.relates_to": relation })));
        }
        QUEUE.add(requests, |response| understand(response).map(drop));
        Ok(())
    }

    /// The server posts a `transaction` once, however often it is sent. Returns the event's id, if known.
    async fn put(&self, transaction: &str, content: &Value, http: &Http) -> Result<String, Failure> {
        let request = self.request(Method::PUT, &["send", "m.room.message", transaction], http)?;
        let response = call(request.json(content)).await?;
        if response.is_cut_success() {
            return Ok(String::new());
        }
        response.created_id("/event_id").ok_or_else(|| response.failure(""))
    }

    fn content(&self, alert: &Alert, outcome: Option<&str>) -> Value {
        let (style, texts) = present(alert, outcome);
        let ping = mention_for(self.mention.as_ref(), alert, outcome).map(Handle::as_str);
        let ping = ping.map(|name| format!("@{name}")).unwrap_or_default();
        // Naming the mentions, even as none, stops names in the text from pinging.
        let mentions = match ping.as_str() {
            "" => json!({}),
            "@room" => json!({ "room": true }),
            user => json!({ "user_ids": [user] }),
        };
        // An event holds 65,536 bytes: both forms of the text, each doubled at worst by JSON's escapes.
        let plain = texts.plain(Limit::Bytes(8000), 3000);
        let body = MARKUP.render(&texts.passages, Limit::Bytes(16_000), 3000);
        let html = [
            format!("<p>{} <b>{}</b>{}</p>", style.emoji, escape_html(&texts.title), wrap(" ", &ping, "")),
            wrap("<div>", &body, "</div>"),
            wrap("<p><sub>", &escape_html(&texts.footer), "</sub></p>"),
        ];
        let headline = join([texts.title.as_str(), &ping], " ");
        json!({
            // The default push rules pass over notices.
            "msgtype": if alert.is_silent() { "m.notice" } else { "m.text" },
            "body": if plain == texts.title { headline } else { format!("{headline}\n{plain}") },
            "format": "org.matrix.custom.html",
            "formatted_body": html.concat(),
            "m.mentions": mentions,
        })
    }
}

async fn call(request: RequestBuilder) -> Result<Response, Failure> {
    understand(exchange(request).await?)
}

/// Every good answer is a JSON object.
fn understand(response: Response) -> Result<Response, Failure> {
    let response = response.with_delay_at("/retry_after_ms", 0.001);
    match response.json() {
        answer if (response.is_success() && answer.is_object()) || response.is_cut_success() => Ok(response),
        answer => Err(response.explain(answer["errcode"].as_str().unwrap_or_default(), REFUSALS)),
    }
}

#[async_trait]
impl Channel for Matrix {
    fn address(&self) -> String {
        self.server.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.server.secrets_with([&self.token])
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let event_id = self.put(&alert.id, &self.first_content(alert), http).await?;
        if !event_id.is_empty() {
            self.offer_reactions(alert, &event_id, http)?;
        }
        Ok(Receipt::of(event_id))
    }

    /// Only a room's members may read its state, so this tests the token and the room.
    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        call(self.request(Method::GET, &["state", "m.room.create"], http)?).await?;
        if self.listens() {
            self.check_listening(http).await?;
        }
        Ok(Checked::Credential)
    }

    fn caveat(&self) -> Option<Caveat> {
        // The Matrix Authentication Service marks the tokens that a client must keep refreshing in this way.
        let expires = self.token.expose().starts_with("mat_");
        expires.then(|| Caveat::new("this kind of access token expires within hours", LASTING_TOKEN))
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        Some(self)
    }

    fn as_listen(&self) -> Option<&dyn Listen> {
        if self.listens() { Some(self) } else { None }
    }
}

#[async_trait]
impl Withdraw for Matrix {
    async fn withdraw(
        &self,
        alert: &Alert,
        sent: &Receipt,
        outcome: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        let edit = json!({
            "msgtype": "m.notice",
            "body": format!("* {}", present(alert, Some(outcome)).1.title),
            "m.mentions": {},
            "m.new_content": self.content(alert, Some(outcome)),
            "m.relates_to": { "rel_type": "m.replace", "event_id": sent.message },
        });
        self.put(&format!("{}.edit", alert.id), &edit, http).await.map(drop)
    }
}
