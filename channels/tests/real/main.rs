//! Channels against the real ntfy server, Synapse, dunst and Apprise, each started on loopback.
//!
//! Run them with `cargo test --test real -- --ignored`. `HOOKHAIL_TOOLS` names a folder with
//! `conda/bin/ntfy` and a `venv` that has matrix-synapse and apprise. `dunst`, `dunstctl`, `Xvfb` and
//! `dbus-daemon` come from `PATH`.
#![cfg(target_os = "linux")]

#[path = "../support/fixture.rs"]
mod fixture;
#[path = "../support/server.rs"]
mod server;

mod apprise;
mod dunst;
mod matrix;
mod matrix_answers;
mod ntfy;

use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};

use fixture::{OUTER_PATH, in_home};

fn tool_path(path: &str) -> PathBuf {
    let path =
        PathBuf::from(std::env::var_os("HOOKHAIL_TOOLS").expect("HOOKHAIL_TOOLS is not set")).join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// A program that runs in the test's home.
fn program(name: impl Into<PathBuf>) -> Command {
    let mut command = Command::new(name.into());
    command.env("PATH", std::env::var_os(OUTER_PATH).unwrap()).current_dir(in_home(""));
    command
}

/// The output of a program that must succeed.
#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().into()
}

/// A server that ends with the test.
struct Running(Child);

impl Running {
    #[track_caller]
    fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")))
    }

    fn listening_at(address: SocketAddr, command: &mut Command) -> Self {
        let running = Self::start(command);
        server::wait_until("the server to listen", || TcpStream::connect(address).is_ok());
        running
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Plays the phone or the chat client.
fn client() -> reqwest::Client {
    reqwest::Client::builder().tls_certs_only([]).build().unwrap()
}
