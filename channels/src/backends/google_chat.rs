//! Google Chat webhooks.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{Refusal, exchange, probe};
use crate::registry::Backend;
use crate::render::{Marks, Markup, ZERO_WIDTH_SPACE, escape_html, mention_for, present, wrap};
use crate::setting::Handle;
use crate::text::{Limit, join, one_line};
use crate::{Alert, Channel, Checked, Failure, Http, Receipt, SecretUrl, Spec};

pub(super) static SPEC: Spec = Spec::of::<GoogleChat>(
    "google-chat",
    "A webhook in a Google Chat space.",
    r#"{"url": "{server}/v1/spaces/AAAA/messages?key=aB3dE5fG7hJ9kL1m&token=uN2pQ4rS6tU8vW0x"}"#,
);

const REFUSALS: &[Refusal] = &[(
    &["INVALID_ARGUMENT", "UNAUTHENTICATED", "PERMISSION_DENIED", "NOT_FOUND"],
    "the webhook was refused",
    "Copy its whole URL again from the space's Apps & integrations",
)];

const CARD: Markup = Markup {
    bold: Some(Marks::new("<b>", "</b>", escape_html)),
    block: Marks::new("<b>", "</b>", escape_html),
    line_break: "<br>",
    paragraph_break: "<br><br>",
    ..Markup::escaped(escape_html)
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GoogleChat {
    /// The webhook's URL, from the space's Apps & integrations.
    url: SecretUrl,
    /// Who to ping on urgent alerts: a numeric user ID, or `all`.
    mention: Option<Handle>,
}

/// A message's `text` has no escapes. Its marks and links are inert only as code, which a backtick would end.
fn literal(title: &str) -> String {
    let title = title.replace('<', &format!("<{ZERO_WIDTH_SPACE}"));
    let is_live = title.contains(['*', '_', '~', '`']) || title.contains("://");
    if is_live { wrap("`", &title.replace('`', "\u{2CB}"), "`") } else { title }
}

impl GoogleChat {
    /// The title and the first passage go in `text`, for the preview, and the rest in a card, whose HTML can be escaped.
    fn message(&self, alert: &Alert) -> Value {
        let (style, mut texts) = present(alert, None);
        let ping =
            wrap(" <users/", mention_for(self.mention.as_ref(), alert, None).map_or("", Handle::as_str), ">");
        let title = format!("{} {}{ping}", style.emoji, literal(&texts.title));
        let is_one_line = texts.passages.first().is_some_and(|first| !first.text().contains('\n'));
        let lead = if is_one_line { texts.take_lead() } else { None };
        let lead = lead.map(|lead| literal(&one_line(&lead.text()))).unwrap_or_default();
        let body = CARD.render(&texts.passages, Limit::Bytes(12_000), 2000);
        let footer = wrap("<font color=\"#8B8D98\">", &escape_html(&texts.footer), "</font>");
        let paragraphs = [body, footer].into_iter().filter(|text| !text.is_empty());
        let widgets = Vec::from_iter(paragraphs.map(|text| json!({ "textParagraph": { "text": text } })));
        let mut message = json!({ "text": join([title.as_str(), &lead], "\n") });
        if !widgets.is_empty() {
            message["cardsV2"] =
                json!([{ "cardId": "alert", "card": { "sections": [{ "widgets": widgets }] } }]);
        }
        message
    }
}

impl Backend for GoogleChat {}

#[async_trait]
impl Channel for GoogleChat {
    fn address(&self) -> String {
        self.url.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.url.secrets()
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        // A retry with the same `requestId` returns the first message.
        let request = http.post(self.url.expose().clone())?.query(&[("requestId", &alert.id)]);
        let response = exchange(request.json(&self.message(alert))).await?;
        if response.is_cut_success() {
            return Ok(Receipt::default());
        }
        let code = || response.field("/error/status").unwrap_or_default();
        response.created_id("/name").map(Receipt::of).ok_or_else(|| response.explain(&code(), REFUSALS))
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        probe(self.url.expose(), http).await
    }
}
