//! Mattermost incoming webhooks.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::http::{exchange, probe};
use crate::registry::Backend;
use crate::render::markdown::{DISARMED, escape_code, escape_with_mentions};
use crate::render::{Marks, Markup, mention_for, present, wrap};
use crate::setting::Handle;
use crate::text::{Limit, join};
use crate::{Alert, Channel, Checked, Failure, Http, Receipt, SecretUrl, Spec};

pub(super) static SPEC: Spec = Spec {
    body_room: 3000,
    ..Spec::of::<Mattermost>(
        "mattermost",
        "A Mattermost incoming webhook.",
        r#"{"url": "{server}/hooks/ab3de5fg7hj9kl1mab3de5fg7h"}"#,
    )
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Mattermost {
    /// The webhook's URL, from Integrations, Incoming Webhooks.
    url: SecretUrl,
    /// Who to ping on urgent alerts: a username, a group, `here` or `channel`.
    mention: Option<Handle>,
}

const MARKUP: Markup = Markup {
    text: prose,
    bold: Some(Marks { needs_whole_words: true, ..Marks::new("**", "**", prose) }),
    block: Marks { escape: code, ..DISARMED.block },
    ..DISARMED
};

/// The server rewrites `<a|b>` as a link before any Markdown is read, so a backslash cannot protect the bar.
fn prose(text: &str) -> String {
    // The bars that are left without a backslash stand in links.
    escape_with_mentions(text).replace("\\|", "&#124;").replace('|', "%7C")
}

/// Code has no escapes at all, so a bar between angle brackets becomes a sign that looks the same.
fn code(text: &str) -> String {
    let mut shown = String::new();
    for line in escape_code(text).split_inclusive('\n') {
        match (line.find('<'), line.rfind('>')) {
            (Some(start), Some(end)) if start < end => {
                shown.extend([&line[..start], &line[start..end].replace('|', "\u{2223}"), &line[end..]]);
            }
            _ => shown.push_str(line),
        }
    }
    shown
}

impl Mattermost {
    fn text(&self, alert: &Alert) -> String {
        let (style, texts) = present(alert, None);
        let ping = wrap(" @", mention_for(self.mention.as_ref(), alert, None).map_or("", Handle::as_str), "");
        let title = format!("{} **{}**{ping}", style.emoji, prose(&texts.title));
        let body = MARKUP.render(&texts.passages, Limit::Chars(6000), 2000);
        let footer = wrap("*", &prose(&texts.footer), "*");
        join([title.as_str(), &body, &footer], "\n\n")
    }
}

impl Backend for Mattermost {}

#[async_trait]
impl Channel for Mattermost {
    fn address(&self) -> String {
        self.url.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.url.secrets()
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let message = json!({ "text": self.text(alert) });
        match exchange(http.post(self.url.expose().clone())?.json(&message)).await? {
            response if response.is_success() && response.body.trim() == "ok" => Ok(Receipt::default()),
            response if response.is_cut_success() => Ok(Receipt::default()),
            // The server hides the reason unless it runs in developer mode.
            response if matches!(response.status, 400 | 404 | 501) && response.field("/id").is_some() => {
                Err(Failure::rejected(
                    format!("the webhook was refused ({})", response.status),
                    "Check that it and its channel still exist, and that incoming webhooks are enabled",
                ))
            }
            response => Err(response.failure("")),
        }
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        probe(self.url.expose(), http).await
    }
}
