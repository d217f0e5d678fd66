//! The variables that a courier runs with. Sessions differ in proxy, CA and desktop, so each such
//! context has its own courier. Nothing else is passed on, least of all Claude Code's credentials.

use std::collections::BTreeMap;

use hookhail_config::{Environment, fingerprint};
use serde::{Deserialize, Serialize};

/// These change where or how an alert goes.
const DISTINGUISHING: &[&str] = &[
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "WSL_DISTRO_NAME",
    "WSL_INTEROP",
    "TZ",
];
/// These too. They are made absolute, as the courier has another working directory.
const DISTINGUISHING_PATHS: &[&str] = &["SSL_CERT_FILE", "SSL_CERT_DIR"];
/// The courier takes these from the session that starts it.
const INCIDENTAL: &[&str] = &[
    "HOME",
    "USER",
    "PATH",
    "LANG",
    "LC_ALL",
    "TMPDIR",
    "TZDIR",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_DIRS",
    "XDG_CURRENT_DESKTOP",
    "PULSE_SERVER",
];
const INCIDENTAL_ON_WINDOWS: &[&str] = &[
    "SystemRoot",
    "SystemDrive",
    "windir",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "TEMP",
    "TMP",
    "PATHEXT",
    "ComSpec",
];

/// A proxy's URL can hold a password, so this is stored only in the outbox and has no `Debug`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    pub id: String,
    pub variables: BTreeMap<String, String>,
}

impl Context {
    pub fn of(env: &Environment) -> Self {
        let read = |name: &&str| Some((name.to_string(), env.var(name)?));
        let absolute = |(name, value): (String, String)| {
            let paths = std::env::split_paths(&value).map(|path| env.working_dir.join(path));
            (name, std::env::join_paths(paths).map_or(value.clone(), |paths| paths.to_string_lossy().into()))
        };
        let paths = DISTINGUISHING_PATHS.iter().filter_map(read).map(absolute);
        let mut variables: BTreeMap<_, _> = DISTINGUISHING.iter().filter_map(read).chain(paths).collect();
        let id = fingerprint(&format!("{} {variables:?}", crate::platform::host_name()))[..16].to_owned();
        let on_windows = INCIDENTAL_ON_WINDOWS.iter().filter(|_| cfg!(windows));
        variables.extend(INCIDENTAL.iter().chain(on_windows).filter_map(read));
        Self { id, variables }
    }

    /// The name of a destination's failures. The same desktop settings mean another desktop elsewhere.
    pub fn failure_key(&self, target_id: &str) -> String {
        format!("{}.{target_id}", self.id)
    }
}
