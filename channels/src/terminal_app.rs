//! Tells which terminal is in use, and what it makes of a notification's escape sequence.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Caveat;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sequence {
    Osc9,
    Osc99,
    Osc777,
    Bell,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TerminalApp {
    Alacritty,
    AppleTerminal,
    Foot,
    Ghostty,
    ITerm2,
    Kitty,
    Konsole,
    Rxvt,
    /// Also the editors that are built on it.
    VsCode,
    /// GNOME Terminal and the others that use its library.
    Vte,
    Warp,
    WezTerm,
    WindowsTerminal,
}

/// A variable, a text in its value, and the terminal that sets it. The later ones outlive tmux, but are
/// also inherited by another terminal that is started from that one.
const SIGNS: &[(&str, &str, TerminalApp)] = &[
    ("TERM", "kitty", TerminalApp::Kitty),
    ("TERM", "ghostty", TerminalApp::Ghostty),
    ("TERM", "foot", TerminalApp::Foot),
    ("TERM", "rxvt", TerminalApp::Rxvt),
    ("TERM", "alacritty", TerminalApp::Alacritty),
    ("TERM_PROGRAM", "iTerm", TerminalApp::ITerm2),
    ("TERM_PROGRAM", "ghostty", TerminalApp::Ghostty),
    ("TERM_PROGRAM", "WezTerm", TerminalApp::WezTerm),
    ("TERM_PROGRAM", "Warp", TerminalApp::Warp),
    ("TERM_PROGRAM", "vscode", TerminalApp::VsCode),
    ("TERM_PROGRAM", "Apple_Terminal", TerminalApp::AppleTerminal),
    ("ALACRITTY_WINDOW_ID", "", TerminalApp::Alacritty),
    ("KITTY_WINDOW_ID", "", TerminalApp::Kitty),
    ("GHOSTTY_RESOURCES_DIR", "", TerminalApp::Ghostty),
    ("WEZTERM_PANE", "", TerminalApp::WezTerm),
    ("LC_TERMINAL", "iTerm", TerminalApp::ITerm2),
    ("KONSOLE_VERSION", "", TerminalApp::Konsole),
    ("VTE_VERSION", "", TerminalApp::Vte),
    ("WT_SESSION", "", TerminalApp::WindowsTerminal),
];

const ADD_A_CHANNEL: &str = "For the text, add a channel such as your phone with `hookhail setup`";

impl TerminalApp {
    pub fn in_use(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let sign =
            SIGNS.iter().find(|(name, text, _)| variable(name).is_some_and(|value| value.contains(text)));
        sign.map(|(.., app)| *app)
    }

    /// Whether every version in use can show a notification.
    pub fn has_notifications(self) -> bool {
        matches!(
            self,
            Self::Foot
                | Self::Ghostty
                | Self::ITerm2
                | Self::Kitty
                | Self::Konsole
                | Self::Warp
                | Self::WezTerm
        )
    }

    /// A terminal ignores a sequence that it does not know, so one that only some builds take is still sent.
    pub(crate) fn sequence(self) -> Sequence {
        match self {
            Self::Kitty | Self::VsCode => Sequence::Osc99,
            Self::ITerm2 => Sequence::Osc9,
            Self::Alacritty | Self::AppleTerminal => Sequence::Bell,
            Self::Foot
            | Self::Ghostty
            | Self::Konsole
            | Self::Rxvt
            | Self::Vte
            | Self::Warp
            | Self::WezTerm
            | Self::WindowsTerminal => Sequence::Osc777,
        }
    }

    pub(crate) fn caveat(self) -> Caveat {
        match self {
            Self::Alacritty | Self::AppleTerminal => {
                Caveat::new("this terminal shows no notifications, so only its bell rings", ADD_A_CHANNEL)
            }
            Self::Rxvt | Self::Vte | Self::WindowsTerminal => Caveat::new(
                "most builds of this terminal show no notifications, so only its bell may ring",
                ADD_A_CHANNEL,
            ),
            Self::VsCode => Caveat::new(
                "older versions of VS Code, and editors built on them, show no notifications from a terminal",
                "If none appears, update it or add a channel such as your phone with `hookhail setup`",
            ),
            Self::ITerm2 => Caveat::new(
                "iTerm2 shows a notification only if its profile allows it",
                "In Settings, Profiles, Terminal, turn on Notification Center Alerts, and under Filter Alerts, \
                 Send escape sequence-generated alerts",
            ),
            Self::Foot | Self::Ghostty | Self::Kitty | Self::Konsole | Self::Warp | Self::WezTerm => {
                Caveat::new(
                    "a terminal does not report whether it showed a notification, and may show none while it has the focus",
                    "If none appears, allow the terminal's notifications in the system's settings",
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_use(variables: &[(&str, &str)]) -> Option<TerminalApp> {
        TerminalApp::in_use(|wanted| {
            variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| (*value).into())
        })
    }

    #[test]
    fn the_terminal_is_known_through_tmux() {
        assert_eq!(in_use(&[("TERM_PROGRAM", "tmux"), ("KITTY_WINDOW_ID", "1")]), Some(TerminalApp::Kitty));
    }

    #[test]
    fn the_terminal_in_use_wins_over_the_one_that_started_it() {
        assert_eq!(in_use(&[("TERM", "xterm-kitty"), ("VTE_VERSION", "7600")]), Some(TerminalApp::Kitty));
    }
}
