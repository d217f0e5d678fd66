//! Finds the way back to a session's terminal.

use std::collections::BTreeMap;

use hookhail_config::Environment;
use serde::{Deserialize, Serialize};

use crate::clock::Millis;
use crate::session::Session;

/// The variables that say where a session's terminal is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pane(BTreeMap<String, String>);

impl Pane {
    /// Runs in the hook, so it only reads variables.
    pub fn capture(env: &Environment) -> Self {
        Self(
            ["TMUX", "TMUX_PANE"]
                .into_iter()
                .filter_map(|name| Some((name.to_owned(), env.var(name)?)))
                .collect(),
        )
    }

    /// A short name for the pane, such as `tmux %3`, for a session that has no name of its own.
    pub fn label(&self) -> Option<String> {
        self.0.get("TMUX_PANE").map(|pane| format!("tmux {pane}"))
    }
}

/// Brings the session's pane, and then its window, to the front. It may block for a moment.
pub fn go_to(_session: &Session) -> anyhow::Result<()> {
    anyhow::bail!("this terminal is not known")
}

/// Whether that very pane is known to have the focus, and the user is active. It may block for a moment.
pub fn is_watched(_session: &Session, _now: Millis) -> bool {
    false
}
