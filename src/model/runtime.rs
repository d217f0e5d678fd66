//! Who a session is for, and where it runs.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::HostId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A person answers it: in a terminal, an editor, the background, or a host that shows its dialogs.
    Attended,
    /// It works for another session, which will tell the person when the work is done.
    Child,
    /// Nobody answers it, and its machine may be gone a moment after it ends.
    Unattended,
    /// A person or a script has piped the event in.
    #[default]
    ByHand,
}

impl Role {
    /// Whether the person may be at this desk, so that alerts wait for them and are withdrawn.
    pub fn has_person_nearby(self) -> bool {
        matches!(self, Self::Attended | Self::Child)
    }
}

/// All of it changes when a session is resumed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Runtime {
    /// The agent's name in the registry.
    pub agent: String,
    pub role: Role,
    /// False where a call that needs permission is refused without asking anyone.
    pub shows_dialogs: bool,
    /// A program stands between the agent and the person. It may answer a request by itself, and may end
    /// with the session.
    pub is_hosted: bool,
    pub pid: Option<u32>,
    /// Where the agent says what it is doing.
    pub status_file: Option<PathBuf>,
    /// For a session with no terminal of its own: the command that opens it.
    pub attach_command: Option<String>,
}

/// A process, told apart from a later one with the same id.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    /// In the system's own unit, or 0 where it does not say.
    pub started: u64,
    #[serde(default)]
    pub host: HostId,
}
