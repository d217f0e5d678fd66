//! Tells whether somebody is at the computer: how long its keyboard and mouse have been idle, and whether
//! its screen is locked.

use std::collections::BTreeMap;
use std::time::Duration;

use super::desktops::macos;
use super::program::Deadline;

const TIMEOUT: Duration = Duration::from_millis(200);

/// The default means that nothing is known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Desk {
    pub idle_for: Option<Duration>,
    pub is_locked: bool,
}

/// Asks the desktop that a courier's `variables` name. It starts no service, and gives up after 200 ms.
pub fn desk(variables: &BTreeMap<String, String>) -> Desk {
    // WSL's display sees only the input that goes to Linux windows.
    if ["SSH_CONNECTION", "SSH_TTY", "WSL_DISTRO_NAME"].iter().any(|name| variables.contains_key(*name)) {
        return Desk::default();
    }
    let deadline = Deadline::after(TIMEOUT);
    if variables.contains_key(macos::APP) {
        return macos_desk(variables, deadline);
    }
    native_desk(variables, deadline)
}

fn macos_desk(variables: &BTreeMap<String, String>, deadline: Deadline) -> Desk {
    let ioreg = |arguments: &[&str]| {
        let path = which::which_in("ioreg", variables.get("PATH"), "/").ok()?;
        super::program::run(path.to_str()?, arguments, [], deadline).ok()
    };
    std::thread::scope(|scope| {
        let idle_for = scope.spawn(|| macos::idle_for(ioreg));
        let is_locked = scope.spawn(|| macos::is_locked(ioreg));
        Desk { idle_for: idle_for.join().unwrap_or(None), is_locked: is_locked.join().unwrap_or(false) }
    })
}

#[cfg(all(unix, not(target_os = "macos")))]
fn native_desk(variables: &BTreeMap<String, String>, deadline: Deadline) -> Desk {
    use super::desktops::{session_bus, x11};

    // A display that SSH forwards has a host name before the colon.
    let local_display = variables.get("DISPLAY").filter(|name| name.starts_with(':'));
    let is_wayland = variables.contains_key("WAYLAND_DISPLAY")
        || variables.get("XDG_SESSION_TYPE").is_some_and(|kind| kind == "wayland");
    if local_display.is_none() && !is_wayland {
        return Desk::default();
    }
    std::thread::scope(|scope| {
        let from_bus = scope.spawn(|| session_bus::desk(variables, deadline));
        // Under Wayland, the X server sees only the input that goes to X11 windows.
        let from_x11 = match local_display {
            Some(name) if !is_wayland => x11::idle_for(name, deadline),
            _ => None,
        };
        let from_bus = from_bus.join().unwrap_or(None).unwrap_or_default();
        Desk { idle_for: from_bus.idle_for.or(from_x11), is_locked: from_bus.is_locked }
    })
}

/// A process that no application started, such as one under SSH, has no desktop.
#[cfg(target_os = "macos")]
fn native_desk(_: &BTreeMap<String, String>, _: Deadline) -> Desk {
    Desk::default()
}

#[cfg(windows)]
fn native_desk(_: &BTreeMap<String, String>, _: Deadline) -> Desk {
    match crate::platform::is_screen_locked() {
        Some(is_locked) => Desk { idle_for: crate::platform::input_idle_for(), is_locked },
        None => Desk::default(),
    }
}
