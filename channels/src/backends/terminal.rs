//! The terminal that Claude Code runs in, through its `terminalSequence`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::registry::Backend;
use crate::render::Texts;
use crate::text::{Limit, join, one_line};
use crate::{Alert, Channel, Checked, Failure, Http, Reach, Receipt, Spec, WriteSync};

pub(super) static SPEC: Spec = Spec {
    reach: Reach::Terminal,
    folds: false,
    body_room: 400,
    is_personal: |_| true,
    ..Spec::of::<Terminal>("terminal", "A notification and a bell from the session's own terminal.", "{}")
};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Sequence {
    Osc9,
    Osc99,
    Osc777,
    Bell,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Terminal {
    /// The escape sequence to use. Left out, it follows the terminal in use.
    sequence: Option<Sequence>,
}

/// A variable, a text in its value, and what that terminal understands. Those that outlive tmux and
/// SSH are listed as well as `TERM_PROGRAM`. Every other terminal gets OSC 9, the most widely known.
const TERMINALS: &[(&str, &str, Sequence)] = &[
    ("TERM", "kitty", Sequence::Osc99),
    ("TERM", "ghostty", Sequence::Osc777),
    ("TERM", "foot", Sequence::Osc777),
    ("TERM", "rxvt", Sequence::Osc777),
    ("TERM_PROGRAM", "iTerm", Sequence::Osc9),
    ("TERM_PROGRAM", "ghostty", Sequence::Osc777),
    ("TERM_PROGRAM", "WezTerm", Sequence::Osc777),
    ("TERM_PROGRAM", "Warp", Sequence::Osc777),
    ("TERM_PROGRAM", "Apple_Terminal", Sequence::Bell),
    ("KITTY_WINDOW_ID", "", Sequence::Osc99),
    ("GHOSTTY_RESOURCES_DIR", "", Sequence::Osc777),
    ("WEZTERM_PANE", "", Sequence::Osc777),
    ("KONSOLE_VERSION", "", Sequence::Osc777),
    ("VTE_VERSION", "", Sequence::Osc777),
];

fn detect(variable: impl Fn(&str) -> Option<String>) -> Sequence {
    let found =
        TERMINALS.iter().find(|(name, text, _)| variable(name).is_some_and(|value| value.contains(text)));
    found.map_or(Sequence::Osc9, |(.., sequence)| *sequence)
}

fn render(alert: &Alert, sequence: Sequence) -> String {
    let texts = Texts::of(alert);
    let (code, body) = texts.share(Limit::Bytes(550), 150, one_line, one_line);
    let (title, body) = (&texts.title, join([code.as_str(), &body, &texts.footer], " · "));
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
        let sequence = self.sequence.unwrap_or_else(|| detect(|name| std::env::var(name).ok()));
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

#[cfg(test)]
mod tests {
    use super::*;

    fn detected(variables: &[(&str, &str)]) -> Sequence {
        detect(|wanted| variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| (*value).into()))
    }

    #[test]
    fn the_terminal_is_known_through_tmux() {
        assert_eq!(detected(&[("TERM_PROGRAM", "tmux"), ("KITTY_WINDOW_ID", "1")]), Sequence::Osc99);
    }

    #[test]
    fn the_terminal_in_use_wins_over_the_one_that_started_it() {
        assert_eq!(detected(&[("TERM", "xterm-kitty"), ("VTE_VERSION", "7600")]), Sequence::Osc99);
    }

    #[test]
    fn an_unknown_terminal_gets_osc_9() {
        assert_eq!(detected(&[("TERM", "xterm-256color")]), Sequence::Osc9);
    }
}
