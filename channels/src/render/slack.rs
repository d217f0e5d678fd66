//! Slack's Block Kit message, for webhooks and bots alike.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Marks, Markup, mention_for, present};
use crate::passage::{Mark, plain_text};
use crate::setting::Id;
use crate::text::{Limit, escape_markup, fit, join};
use crate::{Alert, Passage};

/// The most that one text object holds.
pub(crate) const SECTION_CHARS: usize = 3000;
/// A message has 50 blocks at most.
const MAX_SECTIONS: usize = 45;
const PREVIEW_CHARS: usize = 300;
/// mrkdwn has no escape for these, so text with one of them goes as plain text.
const MARKS: &[char] = &['*', '_', '~', '`'];

const TEXT: Markup = Markup { paragraph_break: "\n\n", ..Markup::escaped(escape_markup) };
const MRKDWN: Markup = Markup {
    bold: Some(Marks { needs_whole_words: true, ..Marks::new("*", "*", escape_markup) }),
    code: Some(Marks { needs_whole_words: true, ..Marks::new("`", "`", escape_markup) }),
    block: Marks::new("```", "```", escape_markup),
    ..TEXT
};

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
    let mut sections = vec![marked(mention.into())];
    for run in texts.passages.chunk_by(|a, b| !a.is_code() && !b.is_code()).take(MAX_SECTIONS) {
        sections.push(section(run));
    }
    let sections = sections.into_iter().filter(|text| text["text"] != "");

    let header = plain(escaped(&format!("{} {}", style.emoji, texts.title), 150));
    let mut blocks = vec![json!({ "type": "header", "text": header })];
    blocks.extend(sections.map(|text| json!({ "type": "section", "text": text })));
    if !texts.footer.is_empty() {
        blocks.push(json!({ "type": "context", "elements": [plain(escape_markup(&texts.footer))] }));
    }

    let headline = join([escape_markup(&texts.title).as_str(), mention], " ");
    let preview = join([headline.as_str(), &escaped(&alert.summary(PREVIEW_CHARS), 2 * PREVIEW_CHARS)], "\n");
    json!({ "text": preview, "mrkdwn": false, "blocks": blocks, "unfurl_links": false, "unfurl_media": false })
}

fn plain(text: String) -> Value {
    json!({ "type": "plain_text", "text": text, "emoji": false })
}

fn marked(text: String) -> Value {
    json!({ "type": "mrkdwn", "text": text, "verbatim": true })
}

/// One block of code, or a run of prose.
fn section(run: &[Passage]) -> Value {
    let limit = Limit::Chars(SECTION_CHARS);
    let mut has_marks = run.iter().any(Passage::is_code);
    let mut is_safe = !plain_text(run).contains('`');
    for passage in run {
        let spans = passage.spans();
        has_marks |= spans.iter().any(|span| span.0 != Mark::Plain);
        for (index, span) in spans.iter().enumerate() {
            let is_shielded = span.0 == Mark::Code && MRKDWN.marks_of(spans, index).is_some();
            is_safe &= is_shielded || !span.1.contains(MARKS);
        }
    }
    if has_marks && is_safe {
        marked(MRKDWN.render(run, limit, 0))
    } else {
        plain(TEXT.render(run, limit, 0))
    }
}
