//! A session that waits in some terminal, and scripts in place of the programs that control terminals.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use crate::support::{Ran, Sandbox, feed, payload};

pub type Variables<'a> = &'a [(&'a str, &'a str)];

pub const TMUX: Variables = &[("TMUX", "/run/a,b/default,1,0"), ("TMUX_PANE", "%3")];
pub const KITTY: Variables = &[("KITTY_WINDOW_ID", "5"), ("KITTY_LISTEN_ON", "unix:/run/kitty")];
pub const WEZTERM: Variables = &[("WEZTERM_PANE", "7"), ("WEZTERM_UNIX_SOCKET", "/run/wez")];

pub struct Desk {
    pub sandbox: Sandbox,
    clients: Vec<Child>,
}

impl Desk {
    pub fn new() -> Self {
        Self { sandbox: Sandbox::new(), clients: Vec::new() }
    }

    pub fn with_session(variables: Variables) -> Self {
        let desk = Self::new();
        desk.ask(variables);
        desk
    }

    /// Opens a dialog. The session's process is left unknown, so that the terminal that runs these tests
    /// plays no part.
    pub fn ask(&self, variables: Variables) {
        let claude = self.sandbox.claude("deploy");
        let mut hook = claude.command();
        hook.env_remove("CLAUDE_PID").envs(variables.iter().copied());
        Ran::of(feed(hook, &claude.own(&payload("PermissionRequest-bash"))));
    }

    /// A program that records its arguments and then runs `script`.
    pub fn program(&self, name: &str, script: &str) {
        let path = self.sandbox.home.join("bin").join(name);
        // Another process writes it: a file that a fork of this one holds open for writing cannot be run.
        let mut writer = Command::new("/bin/sh");
        writer.args(["-c", r#"mkdir -p "${1%/*}" && cat >"$1" && chmod +x "$1""#, "sh"]).arg(path);
        let mut writer = writer.stdin(Stdio::piped()).spawn().unwrap();
        let text = format!("#!/bin/sh\nprintf '%s\\n' \"{name} $*\" >>\"$HOME/calls\"\n{script}\n");
        writer.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        assert!(writer.wait().unwrap().success());
    }

    /// A program that prints `answer` when its arguments hold `question`.
    pub fn answering(&self, name: &str, question: &str, answer: &str) {
        self.program(name, &format!("case \"$*\" in *{question}*) printf '%s\\n' '{answer}';; esac"));
    }

    /// The id of a process with these variables, to play a multiplexer's client.
    #[cfg(target_os = "linux")]
    pub fn client(&mut self, variables: Variables) -> u32 {
        let mut client = self.sandbox.command(&["hook"]);
        self.clients.push(client.envs(variables.iter().copied()).stdin(Stdio::piped()).spawn().unwrap());
        let pid = self.clients.last().unwrap().id();
        // Linux shows the variables only once the program has been loaded.
        let is_loading = || std::fs::read(format!("/proc/{pid}/environ")).is_ok_and(|all| all.is_empty());
        crate::support::wait_until("the client to start", || !is_loading());
        pid
    }

    pub fn focus(&self) -> Ran {
        let mut focus = self.sandbox.command(&["focus"]);
        Ran::of(focus.env("ANTHROPIC_API_KEY", "claude-credential").spawn().unwrap())
    }

    pub fn calls(&self) -> String {
        std::fs::read_to_string(self.sandbox.home.join("calls")).unwrap_or_default()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        for client in &mut self.clients {
            let _ = client.kill().and_then(|()| client.wait());
        }
    }
}
