//! Microsoft Teams, through a Workflows webhook.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{exchange, probe};
use crate::registry::Backend;
use crate::render::{Markup, ZERO_WIDTH_SPACE, mention_for, present};
use crate::setting::Handle;
use crate::text::{Limit, join};
use crate::{Alert, Caveat, Channel, Checked, Failure, Http, Receipt, SecretUrl, Spec};

pub(super) static SPEC: Spec = Spec {
    body_room: 3000,
    ..Spec::of::<Teams>(
        "teams",
        "A card in Microsoft Teams, through a Workflows webhook.",
        r#"{"url": "{server}/workflows/1a2b/triggers/manual/paths/invoke?sig=aB3dE5fG7hJ9kL1m"}"#,
    )
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Teams {
    /// The URL of a workflow made from the template "Send webhook alerts to a channel".
    url: SecretUrl,
    /// Who to ping on urgent alerts: their work email address.
    mention: Option<Handle>,
}

/// A `TextRun` has no Markdown, but it still reads `{{DATE(…)}}`, and Teams reads `<at>`.
fn escape(text: &str) -> String {
    text.replace('{', &format!("{{{ZERO_WIDTH_SPACE}")).replace("<at>", &format!("<{ZERO_WIDTH_SPACE}at>"))
}

impl Teams {
    fn card(&self, alert: &Alert) -> Value {
        let (style, texts) = present(alert, None);
        let title = format!("{} {}", style.emoji, escape(&texts.title));
        let mut runs = vec![(title, json!({ "weight": "Bolder", "size": "Medium" }))];
        // At three bytes a character, this keeps the card under the 21 KB that flows have been seen to take.
        let pieces = Markup::escaped(escape).pieces(&texts.passages, Limit::Chars(5000), 1000);
        for run in pieces.chunk_by(|(a, _), (b, _)| a.is_code() == b.is_code()) {
            let text = join(run.iter().map(|(_, piece)| piece.as_str()), "\n");
            runs.push((
                text,
                if run[0].0.is_code() { json!({ "fontType": "Monospace" }) } else { json!({}) },
            ));
        }
        runs.push((escape(&texts.footer), json!({ "isSubtle": true, "size": "Small" })));
        let blocks = runs.into_iter().filter(|(text, _)| !text.is_empty()).map(|(text, mut run)| {
            run["type"] = "TextRun".into();
            run["text"] = text.into();
            json!({ "type": "RichTextBlock", "inlines": [run] })
        });
        let (mut blocks, mut entities) = (Vec::from_iter(blocks), Vec::new());
        if let Some(name) = mention_for(self.mention.as_ref(), alert, None).map(Handle::as_str) {
            let text = format!("<at>{name}</at>");
            blocks.insert(1, json!({ "type": "TextBlock", "text": text }));
            entities
                .push(json!({ "type": "mention", "text": text, "mentioned": { "id": name, "name": name } }));
        }
        json!({
            "type": "AdaptiveCard", "version": "1.4", "body": blocks,
            "msteams": { "width": "Full", "entities": entities },
        })
    }
}

impl Backend for Teams {}

#[async_trait]
impl Channel for Teams {
    fn address(&self) -> String {
        self.url.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.url.secrets()
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let card =
            json!({ "contentType": "application/vnd.microsoft.card.adaptive", "content": self.card(alert) });
        let message = json!({ "type": "message", "attachments": [card] });
        let response = exchange(http.post(self.url.expose().clone())?.json(&message)).await?;
        match response.field("/error/code") {
            Some(code) => Err(response.failure(&code)),
            None => response.accepted(),
        }
    }

    fn caveat(&self) -> Option<Caveat> {
        Some(Caveat::new(
            "Teams only queues a card, and a phone's preview of it says just \"Card\"",
            "If none appears, look at the workflow's run history. For previews, add a channel such as ntfy",
        ))
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        probe(self.url.expose(), http).await
    }
}
