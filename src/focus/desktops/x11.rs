//! X11, through the properties and messages that window managers agree on (EWMH).

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use x11rb::connection::Connection;
use x11rb::protocol::screensaver::ConnectionExt as _;
use x11rb::protocol::xproto::{
    AtomEnum, ClientMessageEvent, ConnectionExt as _, EventMask, GetPropertyReply,
};
use x11rb::rust_connection::RustConnection;

use super::{Desktop, TerminalProcess, Window};
use crate::focus::program::Deadline;

/// Says that the user asked, as from a task switcher, so that it is not taken for stealing the focus.
const FROM_PAGER: u32 = 2;
const MAX_PROPERTY_WORDS: u32 = 4096;
/// A courier asks again and again, and a frozen server must not cost it a thread each time.
const MAX_THREADS: usize = 16;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST,
        _NET_CURRENT_DESKTOP,
        _NET_WM_DESKTOP,
        _NET_WM_NAME,
        _NET_WM_PID,
    }
}

pub struct X11;

struct Display {
    connection: RustConnection,
    root: u32,
    atoms: Atoms,
}

impl Desktop for X11 {
    fn windows(&self, process: &TerminalProcess) -> Result<Vec<Window>> {
        with_display(display_name(process), process.deadline, |display| {
            let Display { root, atoms, .. } = *display;
            let active = display.number(root, atoms._NET_ACTIVE_WINDOW);
            let window = |id: u32| Window {
                id: id.into(),
                x11_id: Some(id.into()),
                pid: display.number(id, atoms._NET_WM_PID),
                title: display.title(id),
                focused: active == Some(id),
            };
            Ok(display.numbers(root, atoms._NET_CLIENT_LIST).into_iter().map(window).collect())
        })
    }

    fn raise(&self, process: &TerminalProcess, window: &Window) -> Result<()> {
        let window = u32::try_from(window.id)?;
        with_display(display_name(process), process.deadline, move |display| {
            let Display { root, atoms, .. } = *display;
            // Some window managers would otherwise fetch the window to the present workspace.
            if let Some(workspace) =
                display.number(window, atoms._NET_WM_DESKTOP).filter(|at| *at != u32::MAX)
            {
                display.ask_manager(root, atoms._NET_CURRENT_DESKTOP, workspace)?;
            }
            display.ask_manager(window, atoms._NET_ACTIVE_WINDOW, FROM_PAGER)
        })
    }

    fn idle_for(&self, process: &TerminalProcess) -> Option<Duration> {
        idle_for(display_name(process), process.deadline)
    }
}

pub fn idle_for(name: &str, deadline: Deadline) -> Option<Duration> {
    let idle = with_display(name, deadline, |Display { connection, root, .. }| {
        Ok(connection.screensaver_query_info(*root)?.reply()?.ms_since_user_input)
    });
    idle.ok().map(|millis| Duration::from_millis(millis.into()))
}

fn display_name(process: &TerminalProcess) -> &str {
    process.pane.get("DISPLAY").unwrap_or_default()
}

/// A frozen server blocks its clients for ever, so `work` runs on a thread that is abandoned at the deadline.
fn with_display<T: Send + 'static>(
    name: &str,
    deadline: Deadline,
    work: impl FnOnce(&Display) -> Result<T> + Send + 'static,
) -> Result<T> {
    const FROZEN: &str = "the X server did not answer in time";
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    ensure!(THREADS.load(Ordering::Relaxed) < MAX_THREADS, FROZEN);
    THREADS.fetch_add(1, Ordering::Relaxed);
    let name = name.to_owned();
    let (sender, result) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let _ = sender.send(Display::open(&name).and_then(|display| work(&display)));
        THREADS.fetch_sub(1, Ordering::Relaxed);
    });
    result.recv_timeout(deadline.left()).ok().context(FROZEN)?
}

impl Display {
    fn open(name: &str) -> Result<Self> {
        let (connection, screen) = x11rb::connect(Some(name))
            .map_err(|error| anyhow!("the display {name} cannot be opened ({error}). Check XAUTHORITY"))?;
        let root = connection.setup().roots[screen].root;
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(Self { connection, root, atoms })
    }

    /// Nothing for a window that has closed meanwhile.
    fn property(&self, window: u32, name: u32) -> Option<GetPropertyReply> {
        self.connection
            .get_property(false, window, name, AtomEnum::ANY, 0, MAX_PROPERTY_WORDS)
            .ok()?
            .reply()
            .ok()
    }

    fn numbers(&self, window: u32, name: u32) -> Vec<u32> {
        self.property(window, name).and_then(|reply| Some(reply.value32()?.collect())).unwrap_or_default()
    }

    fn number(&self, window: u32, name: u32) -> Option<u32> {
        self.numbers(window, name).first().copied()
    }

    fn title(&self, window: u32) -> String {
        let names = [self.atoms._NET_WM_NAME, AtomEnum::WM_NAME.into()];
        let title =
            names.iter().find_map(|name| self.property(window, *name).filter(|reply| reply.value_len > 0));
        title.map(|reply| String::from_utf8_lossy(&reply.value).into()).unwrap_or_default()
    }

    fn ask_manager(&self, window: u32, request: u32, value: u32) -> Result<()> {
        let message = ClientMessageEvent::new(32, window, request, [value, x11rb::CURRENT_TIME, 0, 0, 0]);
        let to_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        Ok(self.connection.send_event(false, self.root, to_manager, message)?.check()?)
    }
}
