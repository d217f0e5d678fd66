//! Finds the window around a seat, raises it, and tells whether it has the focus.

mod macos;
mod sway;
#[cfg(all(unix, not(target_os = "macos")))]
mod x11;

use anyhow::{Context, Result, bail, ensure};

use super::seat::Seat;
use crate::clock::Millis;

const WINDOW_ID: &str = "WINDOWID";
const SSH: &str = "SSH_TTY";
pub const VARIABLES: [&str; 5] = [WINDOW_ID, SSH, "DISPLAY", sway::SOCKET, macos::APP];

/// A desktop that lists its windows.
trait Desktop {
    fn windows(&self, seat: &Seat) -> Result<Vec<Window>>;

    fn raise(&self, seat: &Seat, window: &Window) -> Result<()>;

    fn idle_for(&self, _seat: &Seat) -> Option<Millis> {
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

fn desktop(seat: &Seat) -> Result<&'static dyn Desktop> {
    let has = |name| seat.pane.get(name).is_some();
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

/// The seat's window. Among several of one program, it is the only one with `project` in its title.
pub fn find(seat: &Seat, project: &str) -> Result<Window> {
    choose(&desktop(seat)?.windows(seat)?, seat, Some(project)).cloned()
}

/// Returns what it did, in words.
pub fn raise(seat: &Seat, project: &str) -> Result<String> {
    if let Some(app) = seat.pane.get(macos::APP) {
        return macos::activate(seat, app).map(|()| format!("brought {app} to the front"));
    }
    desktop(seat)?.raise(seat, &find(seat, project)?)?;
    Ok("raised its window".into())
}

/// Nothing where it is not known. A title is only a guess, so it does not count here.
pub fn has_focus(seat: &Seat) -> Option<bool> {
    let windows = desktop(seat).and_then(|desktop| desktop.windows(seat)).ok()?;
    Some(choose(&windows, seat, None).ok()?.focused)
}

/// How long ago the keyboard or mouse was last used.
pub fn idle_for(seat: &Seat) -> Option<Millis> {
    if seat.pane.get(macos::APP).is_some() {
        return macos::idle_for(seat);
    }
    desktop(seat).ok()?.idle_for(seat)
}

fn choose<'a>(windows: &'a [Window], seat: &Seat, project: Option<&str>) -> Result<&'a Window> {
    let owned_by = |pid| windows.iter().filter(move |window| window.pid == Some(pid));
    // Above the terminal itself there may be another, which only started it.
    let terminal = seat.terminal();
    let top = seat.lineage.iter().rposition(|process| terminal.is_some_and(|terminal| terminal.is(process)));
    let mut pids = seat.lineage.iter().take(top.map_or(usize::MAX, |top| top + 1)).map(|process| process.pid);
    let owner = pids.find(|pid| owned_by(*pid).next().is_some());
    // The variable is inherited, so it counts only if the processes do not say otherwise.
    let named =
        seat.pane.id(WINDOW_ID).ok().and_then(|id| windows.iter().find(|window| window.x11_id == Some(id)));
    if let Some(window) =
        named.filter(|window| window.pid == owner || window.pid.is_none() || seat.lineage.is_empty())
    {
        return Ok(window);
    }
    let owner =
        owner.context("its window is not among those that this desktop lists. Switch to it yourself")?;
    let mut candidates: Vec<_> = owned_by(owner).collect();
    if candidates.len() > 1 {
        candidates.retain(|window| project.is_some_and(|project| window.title.contains(project)));
    }
    match candidates[..] {
        [window] => Ok(window),
        _ => bail!("its terminal has several windows. Put the project's name in the title of only this one"),
    }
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
        let seat = Seat::fixed(&[(WINDOW_ID, named), ("KONSOLE_VERSION", "1")], &LINEAGE);
        choose(&windows, &seat, project).ok().map(|window| window.id)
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
