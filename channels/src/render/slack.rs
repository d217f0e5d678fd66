//! Slack's Block Kit message, for webhooks and bots alike.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{mention_for, present, wrap};
use crate::Alert;
use crate::setting::Id;
use crate::text::{Limit, escape_markup, fit, join, one_line};

/// The most that one text object holds.
pub(crate) const SECTION_CHARS: usize = 3000;

/// Someone to ping, in Slack's own notation.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, description = "")]
pub(crate) struct Mention(String);

impl Mention {
    pub fn is_member(&self) -> bool {
        self.0.starts_with("<@")
    }
}

impl TryFrom<String> for Mention {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = text.trim().trim_matches(['<', '>', '@', '!']);
        let is_id =
            Id::is_made_of(name, |c| c.is_ascii_uppercase() || c.is_ascii_digit()) && name.len() <= 30;
        match name {
            "here" | "channel" => Ok(Self(format!("<!{name}>"))),
            _ if is_id && name.starts_with(['U', 'W']) => Ok(Self(format!("<@{name}>"))),
            _ if is_id && name.starts_with('S') => Ok(Self(format!("<!subteam^{name}>"))),
            _ => Err("must be a member ID such as U024BE7LH, a group ID, here or channel"),
        }
    }
}

/// The message, with `text` for the phones that preview nothing else. `outcome` makes it an edit.
pub(crate) fn message(alert: &Alert, mention: Option<&Mention>, outcome: Option<&str>) -> Value {
    let (style, texts) = present(alert, outcome);
    let mention = mention_for(mention, alert, outcome).map_or("", |mention| &mention.0);
    let escaped = |text: &str, chars| fit(text, Limit::Chars(chars), escape_markup);
    let plain = |text: String| json!({ "type": "plain_text", "text": text, "emoji": false });
    let marked = |text: String| json!({ "type": "mrkdwn", "text": text, "verbatim": true });

    // mrkdwn has no escape for a backtick, so such code goes without its box.
    let code = if texts.code.contains('`') {
        plain(escaped(&texts.code, SECTION_CHARS))
    } else {
        marked(wrap("```", &escaped(&texts.code, SECTION_CHARS - 6), "```"))
    };
    let sections = [marked(mention.into()), code, plain(escaped(&texts.body, SECTION_CHARS))];
    let sections = sections.into_iter().filter(|text| text["text"] != "");

    let header = plain(escaped(&format!("{} {}", style.emoji, texts.title), 150));
    let mut blocks = vec![json!({ "type": "header", "text": header })];
    blocks.extend(sections.map(|text| json!({ "type": "section", "text": text })));
    if !texts.footer.is_empty() {
        blocks.push(json!({ "type": "context", "elements": [plain(escape_markup(&texts.footer))] }));
    }

    let headline = join([escape_markup(&texts.title).as_str(), mention], " ");
    let preview = join([headline.as_str(), &escaped(&one_line(&alert.text()), 300)], "\n");
    json!({ "text": preview, "mrkdwn": false, "blocks": blocks, "unfurl_links": false, "unfurl_media": false })
}
