//! Finds the window around a process, raises it, and tells whether it has the focus.

pub mod macos;
#[cfg(all(unix, not(target_os = "macos")))]
pub mod session_bus;
mod sway;
#[cfg(all(unix, not(target_os = "macos")))]
pub mod x11;

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::terminal_process::TerminalProcess;

const WINDOW_ID: &str = "WINDOWID";
const SSH: &str = "SSH_TTY";
pub const VARIABLES: [&str; 5] = [WINDOW_ID, SSH, "DISPLAY", sway::SOCKET, macos::APP];

/// A desktop that lists its windows.
trait Desktop {
    fn windows(&self, process: &TerminalProcess) -> Result<Vec<Window>>;

    fn raise(&self, process: &TerminalProcess, window: &Window) -> Result<()>;

    fn idle_for(&self, _process: &TerminalProcess) -> Option<Duration> {
        None
    }
}

#[derive(Clone, Debug, Default)]
pub struct Window {
    /// The desktop's own name for it.
    id: u64,
    x11_id: Option<u64>,
    pid: Option<u32>,
    title: String,
    focused: bool,
}

fn desktop(process: &TerminalProcess) -> Result<&'static dyn Desktop> {
    let has = |name| process.pane.get(name).is_some();
    // A forwarded display lists the processes of another computer.
    ensure!(!has(SSH), "its window is at the other end of an SSH connection. Switch to it there");
    if has(sway::SOCKET) {
        return Ok(&sway::Sway);
    }
    #[cfg(all(unix, not(target_os = "macos")))]
    if has("DISPLAY") {
        return Ok(&x11::X11);
    }
    bail!("its window cannot be raised, as that needs X11, sway or macOS. Switch to it yourself")
}

/// The process's window. Among several of one program, it is the only one with `project` in its title.
pub fn find(process: &TerminalProcess, project: &str) -> Result<Window> {
    choose(&desktop(process)?.windows(process)?, process, Some(project)).cloned()
}

/// Returns what it did, in words.
pub fn raise(process: &TerminalProcess, project: &str) -> Result<String> {
    if let Some(app) = process.pane.get(macos::APP) {
        return macos::activate(process, app).map(|()| format!("brought {app} to the front"));
    }
    desktop(process)?.raise(process, &find(process, project)?)?;
    Ok("raised its window".into())
}

/// Nothing where it is not known. A title is only a guess, so it does not count here.
pub fn has_focus(process: &TerminalProcess) -> Option<bool> {
    let windows = desktop(process).and_then(|desktop| desktop.windows(process)).ok()?;
    Some(choose(&windows, process, None).ok()?.focused)
}

/// How long ago the keyboard or mouse was last used.
pub fn idle_for(process: &TerminalProcess) -> Option<Duration> {
    if process.pane.get(macos::APP).is_some() {
        return macos::idle_for(|arguments| process.run("ioreg", arguments, &[]).ok());
    }
    desktop(process).ok()?.idle_for(process)
}

fn choose<'a>(windows: &'a [Window], process: &TerminalProcess, project: Option<&str>) -> Result<&'a Window> {
    let owner = window_owner(windows, process);
    // WINDOWID is inherited, so it counts only if the processes do not contradict it.
    if let Ok(id) = process.pane.id(WINDOW_ID)
        && let Some(window) = windows.iter().find(|window| window.x11_id == Some(id))
        && (window.pid == owner || window.pid.is_none() || process.ancestry.is_empty())
    {
        return Ok(window);
    }
    let owner =
        owner.context("its window is not among those that this desktop lists. Switch to it yourself")?;
    let mut candidates: Vec<_> = windows.iter().filter(|window| window.pid == Some(owner)).collect();
    if candidates.len() > 1 {
        candidates.retain(|window| project.is_some_and(|project| window.title.contains(project)));
    }
    match candidates[..] {
        [window] => Ok(window),
        _ => bail!("its terminal has several windows. Put the project's name in the title of only this one"),
    }
}

/// The nearest ancestor that has a window. The search stops at the terminal, because a terminal further up
/// only started it.
fn window_owner(windows: &[Window], process: &TerminalProcess) -> Option<u32> {
    let mut ancestors = process.ancestry.as_slice();
    if let Some(terminal) = process.terminal()
        && let Some(top) = ancestors.iter().rposition(|ancestor| terminal.is(ancestor))
    {
        ancestors = &ancestors[..=top];
    }
    let mut pids = ancestors.iter().map(|ancestor| ancestor.pid);
    pids.find(|pid| windows.iter().any(|window| window.pid == Some(*pid)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINEAGE: [(&str, &str); 4] = [("claude", "b"), ("konsole", "a"), ("sh", "a"), ("xterm", "")];
    const KONSOLE: u32 = 2;
    const XTERM: u32 = 4;

    /// The id of the choice among windows of these owners and titles, whose ids count up from 1.
    fn chosen(named: &str, windows: &[(u32, &str)], project: Option<&str>) -> Option<u64> {
        let window = |(&(pid, title), id): (&(u32, &str), u64)| Window {
            id,
            x11_id: Some(id),
            pid: Some(pid),
            title: title.into(),
            focused: false,
        };
        let windows: Vec<_> = windows.iter().zip(1..).map(window).collect();
        let process = TerminalProcess::fixed(&[(WINDOW_ID, named), ("KONSOLE_VERSION", "1")], &LINEAGE);
        choose(&windows, &process, project).ok().map(|window| window.id)
    }

    #[test]
    fn window_id_tells_the_windows_of_one_program_apart() {
        assert_eq!(chosen("2", &[(KONSOLE, "shop"), (KONSOLE, "")], Some("shop")), Some(2));
    }

    #[test]
    fn window_id_inherited_from_another_terminal_is_passed_over() {
        assert_eq!(chosen("1", &[(XTERM, ""), (KONSOLE, "")], None), Some(2));
        assert_eq!(chosen("1", &[(XTERM, "")], None), None);
    }

    #[test]
    fn title_decides_only_when_asked_and_only_if_one_window_has_it() {
        let windows = [(KONSOLE, "blog"), (KONSOLE, "~/shop"), (KONSOLE, "blog")];
        assert_eq!(chosen("", &windows, Some("shop")), Some(2));
        assert_eq!(chosen("", &windows, Some("blog")), None);
        assert_eq!(chosen("", &windows, None), None);
    }
}
