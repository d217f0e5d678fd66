//! A type for each kind of id, so that one cannot be passed for another.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use hookhail_config::{Defined, fingerprint};
use serde::{Deserialize, Serialize};

use super::Timestamp;

macro_rules! text_ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub String);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    )*};
}

text_ids! {
    /// A session's id in a form that is safe as a file name.
    SessionKey;
    /// Names an alert in the history and the outbox. Ids sort by time.
    AlertId;
    /// Names a destination without its secrets.
    DestinationId;
    /// Names a host, and the variables that a courier runs with there.
    ContextId;
}

impl SessionKey {
    pub fn of(session_id: &str) -> Self {
        let digits = session_id.replace('-', "");
        let is_hex = digits.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
        let is_uuid = session_id.len() == 36 && digits.len() == 32 && is_hex;
        Self(if is_uuid { digits } else { fingerprint(session_id) })
    }
}

impl AlertId {
    pub fn new(now: Timestamp, random: u32) -> Self {
        Self(format!("{:011x}-{:06x}", now.as_millis(), random & 0xff_ffff))
    }
}

impl ContextId {
    pub fn new(variables: &str, host: HostId) -> Self {
        Self(fingerprint(variables)[..16].into()).on(host)
    }

    /// The same variables on this host.
    pub fn on(&self, host: HostId) -> Self {
        Self(format!("{}-{host}", self.without_host()))
    }

    /// The part that stands for the variables.
    pub fn without_host(&self) -> &str {
        self.0.split_once('-').map_or(&self.0, |(variables, _)| variables)
    }

    pub fn host(&self) -> HostId {
        let digits = self.0.split_once('-').map_or("", |(_, host)| host);
        HostId(u32::from_str_radix(digits, 16).unwrap_or_default())
    }
}

/// A machine, or a container on it: a place in which process ids have their own meaning. Several can share
/// a home folder. The default stands for a host that was not recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostId(u32);

impl fmt::Display for HostId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl HostId {
    pub fn of(description: &str) -> Self {
        Self(u32::from_str_radix(&fingerprint(description)[..8], 16).unwrap_or_default())
    }

    /// A host that was not recorded counts as this one.
    pub fn is_other_than(self, here: Self) -> bool {
        self != here && self != Self::default()
    }
}

impl DestinationId {
    pub fn of(channel: &Defined) -> Self {
        Self(channel.id())
    }
}

/// Rises within a session. It starts from the time, so that it is not reused if the session's file is lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WaitId(pub u64);

/// The same for a request to run a tool and for that tool's result.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallId(pub u64);

/// The same for prompts with the same text, which is itself never stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptId(pub u64);

impl PromptId {
    /// An agent may list a prompt cut short, but not before this many characters.
    const COMPARED_CHARS: usize = 480;

    pub fn of(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        text.trim().chars().take(Self::COMPARED_CHARS).collect::<String>().hash(&mut hasher);
        Self(hasher.finish())
    }
}
