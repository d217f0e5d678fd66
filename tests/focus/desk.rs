//! The idle time and the lock, from a real X server and a real session bus of the test's own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use futures_util::StreamExt;
use hookhail::focus::{self, Desk};

use crate::stand_in::{self, Variables};
use crate::support::{Sandbox, wait_until};

const WAYLAND: (&str, &str) = ("WAYLAND_DISPLAY", "none");
const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";
const IDLE_MONITOR: &str = "org.gnome.Mutter.IdleMonitor";
const LOCKED: Desk = Desk { idle_for: None, is_locked: true };

fn desk(variables: Variables) -> Desk {
    focus::desk(&variables.iter().map(|&(name, value)| (name.into(), value.into())).collect())
}

/// On a busy machine one question can miss its deadline, so this asks until the answer comes.
fn wait_for_desk(variables: Variables, expected: Desk) {
    wait_until("the desk", || desk(variables) == expected);
}

fn tool(name: &str) -> Command {
    let mut command = Command::new(which::which(name).unwrap());
    command.env_clear();
    command
}

/// A server that prints its address when it is ready, and ends with the test.
struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let address = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { process, address }
    }

    fn x11() -> Self {
        let mut server = Self::start(tool("Xvfb").args(["-displayfd", "1", "-nolisten", "tcp", "-noreset"]));
        server.address.insert(0, ':');
        server
    }

    fn bus(sandbox: &Sandbox) -> Self {
        let home = sandbox.home.display();
        let config = format!(
            "<busconfig><type>session</type><listen>unix:path={home}/bus</listen><auth>EXTERNAL</auth>\
             <servicedir>{home}/services</servicedir><policy context='default'><allow own='*'/>\
             <allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>"
        );
        let config = sandbox.write("bus.conf", config);
        Self::start(tool("dbus-daemon").args(["--nofork", "--print-address", "--config-file"]).arg(config))
    }

    fn signal(&self, signal: &str) {
        assert!(tool("kill").args([signal, &self.process.id().to_string()]).status().unwrap().success());
    }

    /// Plays a desktop's service, which gives `answer` to one method and never answers another.
    fn serve<T>(&self, name: &'static str, path: &'static str, method: &'static str, answer: T)
    where
        T: serde::Serialize + zbus::Type + Send + 'static,
    {
        let bus = zbus::block_on(zbus::connection::Builder::address(self.address.as_str()).build()).unwrap();
        let mut messages = zbus::MessageStream::from(&bus);
        let (daemon, request) = (Some("org.freedesktop.DBus"), (name, 0_u32));
        zbus::block_on(bus.call_method(daemon, "/org/freedesktop/DBus", daemon, "RequestName", &request))
            .unwrap();
        std::thread::spawn(move || {
            while let Some(Ok(call)) = zbus::block_on(messages.next()) {
                let header = call.header();
                if header.member().is_some_and(|member| member == method)
                    && header.path().is_some_and(|called| called.as_str() == path)
                {
                    let _ = zbus::block_on(bus.reply(&header, &answer));
                }
            }
        });
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Xvfb removes its socket only if it is asked to end.
        self.signal("-CONT");
        self.signal("-TERM");
        let _ = self.process.wait();
    }
}

#[test]
fn macos_is_asked_through_ioreg() {
    let mac = stand_in::Desk::new();
    let path = mac.sandbox.home.join("bin");
    let variables = [("__CFBundleIdentifier", "com.apple.Terminal"), ("PATH", path.to_str().unwrap())];
    for (word, is_locked) in [("Yes", true), ("No", false)] {
        let idle = r#"echo '"HIDIdleTime" = 7000000000'"#;
        let lock = format!(r#"echo '"IOConsoleLocked" = {word}'"#);
        mac.program("ioreg", &format!("case \"$*\" in *IOHIDSystem*) {idle};; *Root*) {lock};; esac"));
        wait_for_desk(&variables, Desk { idle_for: Some(Duration::from_secs(7)), is_locked });
    }
    assert_eq!(desk(&[variables[0], variables[1], ("SSH_TTY", "/dev/pts/1")]), Desk::default());
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn x11_idle_time_grows_until_input_and_is_not_trusted_under_wayland() {
    let server = Server::x11();
    let display = ("DISPLAY", server.address.as_str());
    let second = Duration::from_secs(1);
    wait_until("a second of rest", || desk(&[display]).idle_for.is_some_and(|idle| idle > second));
    wait_until("input to count", || {
        assert!(tool("xdotool").env(display.0, display.1).args(["key", "a"]).status().unwrap().success());
        desk(&[display]).idle_for.is_some_and(|idle| idle < second)
    });
    for other in [WAYLAND, ("XDG_SESSION_TYPE", "wayland"), ("WSL_DISTRO_NAME", "Debian")] {
        assert_eq!(desk(&[display, other]), Desk::default());
    }
}

#[test]
#[ignore = "needs dbus-daemon"]
fn gnome_tells_its_idle_time_and_lock_but_not_to_a_session_without_a_local_display() {
    let sandbox = Sandbox::new();
    let bus = Server::bus(&sandbox);
    bus.serve(IDLE_MONITOR, "/org/gnome/Mutter/IdleMonitor/Core", "GetIdletime", 90_000_u64);
    bus.serve("org.freedesktop.ScreenSaver", "/org/freedesktop/ScreenSaver", "GetActive", false);
    let address = (BUS, bus.address.as_str());
    let idle_for = Some(Duration::from_secs(90));
    wait_for_desk(&[WAYLAND, address], Desk { idle_for, is_locked: false });

    bus.serve("org.gnome.ScreenSaver", "/org/gnome/ScreenSaver", "GetActive", true);
    let runtime_dir = ("XDG_RUNTIME_DIR", sandbox.home.to_str().unwrap());
    wait_for_desk(&[WAYLAND, runtime_dir], Desk { idle_for, is_locked: true });
    assert_eq!(desk(&[address]), Desk::default());
    assert_eq!(desk(&[address, ("DISPLAY", "localhost:10.0")]), Desk::default());
}

#[test]
#[ignore = "needs Xvfb and dbus-daemon"]
fn source_that_hangs_is_given_up_and_hides_no_other() {
    let sandbox = Sandbox::new();
    let bus = Server::bus(&sandbox);
    let screen = Server::x11();
    let variables = [("DISPLAY", screen.address.as_str()), (BUS, bus.address.as_str())];
    bus.serve(IDLE_MONITOR, "/", "Nothing", 0_u64);
    bus.serve("org.freedesktop.ScreenSaver", "/org/freedesktop/ScreenSaver", "GetActive", true);
    screen.signal("-STOP");
    wait_for_desk(&variables, LOCKED);

    bus.signal("-STOP");
    assert_eq!(desk(&variables), Desk::default());
    screen.signal("-CONT");
    wait_until("the idle time", || desk(&variables).idle_for.is_some());
}

#[test]
#[ignore = "needs dbus-daemon"]
fn service_that_does_not_run_is_not_started() {
    let sandbox = Sandbox::new();
    let started = sandbox.home.join("started");
    let service = format!("[D-BUS Service]\nName={IDLE_MONITOR}\nExec=/bin/sh -c '>{}'\n", started.display());
    sandbox.write(&format!("services/{IDLE_MONITOR}.service"), service);
    let bus = Server::bus(&sandbox);
    bus.serve("org.gnome.ScreenSaver", "/org/gnome/ScreenSaver", "GetActive", true);
    wait_for_desk(&[WAYLAND, (BUS, &bus.address)], LOCKED);
    assert!(!started.exists());
}
