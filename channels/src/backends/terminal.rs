//! The terminal that Claude Code runs in, through its `terminalSequence`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::registry::Backend;
use crate::render::Texts;
use crate::terminal_app::{Sequence, TerminalApp};
use crate::text::{Limit, join, one_line};
use crate::{Alert, Caveat, Channel, Checked, Failure, Http, Reach, Receipt, Spec, WriteSync};

pub(super) static SPEC: Spec = Spec {
    reach: Reach::Terminal,
    folds: false,
    body_room: 390,
    is_personal: |_| true,
    ..Spec::of::<Terminal>("terminal", "A notification and a bell from the session's own terminal.", "{}")
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Terminal {
    /// The escape sequence to use. Left out, it follows the terminal in use.
    sequence: Option<Sequence>,
}

fn app() -> Option<TerminalApp> {
    TerminalApp::in_use(|name| std::env::var(name).ok())
}

fn render(alert: &Alert, sequence: Sequence) -> String {
    let texts = Texts::of(alert);
    let text = texts.text(Limit::Bytes(550), 150).replace('\n', " · ");
    let (title, body) = (&texts.title, join([one_line(&text).as_str(), &texts.footer], " · "));
    let line = join([title.as_str(), &body], ": ");
    let notification = match sequence {
        Sequence::Bell => String::new(),
        // A leading digit would make it another OSC 9 command, and Claude Code drops those.
        Sequence::Osc9 if title.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("\x1b]9;Claude: {line}\x07")
        }
        Sequence::Osc9 => format!("\x1b]9;{line}\x07"),
        Sequence::Osc99 => {
            let id = &alert.id;
            format!("\x1b]99;i={id}:d=0;{title}\x07\x1b]99;i={id}:d=1:p=body;{body}\x07")
        }
        // Semicolons separate its fields and have no escape: the Greek question mark looks the same.
        Sequence::Osc777 => {
            format!("\x1b]777;notify;{};{}\x07", title.replace(';', "\u{37e}"), body.replace(';', "\u{37e}"))
        }
    };
    notification + "\x07"
}

impl Backend for Terminal {}

impl WriteSync for Terminal {
    fn write(&self, alert: &Alert) -> Result<Receipt, Failure> {
        // OSC 9 is the most widely known.
        let sequence = self.sequence.or_else(|| app().map(TerminalApp::sequence)).unwrap_or(Sequence::Osc9);
        Ok(Receipt { sequence: Some(render(alert, sequence)), ..Receipt::default() })
    }
}

#[async_trait]
impl Channel for Terminal {
    fn address(&self) -> String {
        "this terminal".into()
    }

    fn secrets(&self) -> Vec<&str> {
        Vec::new()
    }

    fn caveat(&self) -> Option<Caveat> {
        if self.sequence == Some(Sequence::Bell) {
            return None;
        }
        Some(app().map(TerminalApp::caveat).unwrap_or_else(|| {
            Caveat::new(
                "this terminal is not known, and may only ring its bell",
                "If no notification appears, try `sequence = \"osc777\"` or \"osc99\" under [channels.terminal]",
            )
        }))
    }

    fn as_write(&self) -> Option<&dyn WriteSync> {
        Some(self)
    }

    async fn send(&self, alert: &Alert, _: &Http) -> Result<Receipt, Failure> {
        self.write(alert)
    }

    async fn check(&self, _: &Http) -> Result<Checked, Failure> {
        Ok(Checked::Reachable)
    }
}
