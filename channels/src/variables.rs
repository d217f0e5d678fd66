//! The variables that hookhail's children get: a courier, a `command` channel's program, and the programs
//! that show notifications or control terminals. Nothing else is passed on, least of all a credential.
//!
//! There is one list because a program that the courier runs can only get what the courier got.

use std::collections::BTreeMap;
use std::path::Path;

/// These change where or how an alert goes.
const NETWORK_AND_DESKTOP: &[&str] = &[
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
    "TZ",
];
/// These do too. Their paths are made absolute, because a child has another working directory.
const CERTIFICATES: &[&str] =
    &["SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];

const USER: &[&str] = &["HOME", "USER", "LOGNAME", "PATH", "TMPDIR", "TEMP", "TMP", "TZDIR"];
const LOCALE: &[&str] = &[
    "LANG",
    "LC_ALL",
    "LC_ADDRESS",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_IDENTIFICATION",
    "LC_MEASUREMENT",
    "LC_MESSAGES",
    "LC_MONETARY",
    "LC_NAME",
    "LC_NUMERIC",
    "LC_PAPER",
    "LC_TELEPHONE",
    "LC_TIME",
];
const DESKTOP_SESSION: &[&str] = &[
    "XAUTHORITY",
    "PULSE_SERVER",
    // Each WSL terminal has its own, and all lead to the same Windows.
    "WSL_INTEROP",
    "XDG_RUNTIME_DIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_CONFIG_DIRS",
    "XDG_DATA_HOME",
    "XDG_DATA_DIRS",
    "XDG_STATE_HOME",
    "XDG_CURRENT_DESKTOP",
    "XDG_MENU_PREFIX",
    "XDG_SEAT",
    "XDG_SESSION_CLASS",
    "XDG_SESSION_DESKTOP",
    "XDG_SESSION_ID",
    "XDG_SESSION_TYPE",
    "XDG_VTNR",
];
const WINDOWS: &[&str] = &[
    "SystemRoot",
    "SystemDrive",
    "windir",
    "ComSpec",
    "PATHEXT",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "ProgramData",
];

/// A proxy's URL can hold a password, so this has no `Debug`.
#[derive(Default)]
pub struct ChildVariables {
    /// Sessions that differ in one of these cannot share a courier.
    pub distinguishing: BTreeMap<String, String>,
    /// A courier takes these from the session that starts it.
    pub incidental: BTreeMap<String, String>,
}

impl ChildVariables {
    /// Asks `variable` for each listed name. A blank value counts as not set.
    pub fn read(variable: impl Fn(&str) -> Option<String>, working_dir: &Path) -> Self {
        let read = |name: &str| variable(name).filter(|value| !value.trim().is_empty());
        let mut found = Self::default();
        for &name in NETWORK_AND_DESKTOP {
            if let Some(value) = read(name) {
                found.distinguishing.insert(name.into(), value);
            }
        }
        for &name in CERTIFICATES {
            if let Some(paths) = read(name) {
                found.distinguishing.insert(name.into(), absolute(&paths, working_dir));
            }
        }
        for name in [USER, LOCALE, DESKTOP_SESSION, WINDOWS].concat() {
            if let Some(value) = read(name) {
                found.incidental.insert(name.into(), value);
            }
        }
        found
    }

    pub(crate) fn of_this_process() -> Self {
        let variable = |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        Self::read(variable, &std::env::current_dir().unwrap_or_default())
    }

    pub fn all(mut self) -> BTreeMap<String, String> {
        self.distinguishing.append(&mut self.incidental);
        self.distinguishing
    }
}

fn absolute(paths: &str, working_dir: &Path) -> String {
    let absolute = std::env::split_paths(paths).map(|path| working_dir.join(path));
    match std::env::join_paths(absolute) {
        Ok(joined) => joined.to_string_lossy().into_owned(),
        Err(_) => paths.into(),
    }
}
