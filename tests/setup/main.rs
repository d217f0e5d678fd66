//! First use, through the binary: `install`, `setup`, `init`, `doctor`, and the files that ship with them.

#[path = "../support/mod.rs"]
mod support;

mod doctor;
mod examples;
mod generated;
mod init;
mod install;
#[cfg(target_os = "linux")]
mod local_alerts;
mod manual;
#[cfg(unix)]
mod recipes;
mod settings_edit;
mod setup;
mod test_send;

use serde_json::Value;
use support::{Ran, Sandbox};

const USER_SETTINGS: &str = ".claude/settings.json";
const SHARED_SETTINGS: &str = "shop/.claude/settings.json";

impl Sandbox {
    fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.home.join(path)).unwrap()
    }

    fn hooks(&self, path: &str) -> Value {
        serde_json::from_str::<Value>(&self.read(path)).unwrap()["hooks"].clone()
    }

    #[track_caller]
    fn succeed(&self, args: &[&str]) -> Ran {
        let ran = self.run(args);
        assert_eq!(ran.code, 0, "{}", ran.all());
        ran
    }

    /// `install`, for a Claude Code that knows every event.
    #[track_caller]
    fn install(&self, flags: &[&str]) -> Ran {
        self.succeed(&[&["install", "--claude-version", "2.1.358"], flags].concat())
    }

    /// Makes the project a real repository, and puts the system's git on the sandbox's PATH.
    #[cfg(unix)]
    fn with_git() -> Self {
        let sandbox = Self::new();
        sandbox.program("git", &format!("exec '{}' \"$@\"", which::which("git").unwrap().display()));
        sandbox.git(&["init", "--quiet"]);
        sandbox
    }

    #[cfg(unix)]
    fn git(&self, args: &[&str]) {
        let mut git = std::process::Command::new(self.home.join("bin/git"));
        assert!(git.args(args).env_clear().current_dir(&self.project).status().unwrap().success());
    }

    /// Puts a shell script on the sandbox's PATH.
    #[cfg(unix)]
    fn program(&self, name: &str, script: &str) {
        let source = self.write(&format!("bin/{name}.txt"), format!("#!/bin/sh\n{script}\n"));
        copy_program(&source, &source.with_extension(""));
    }
}

/// By another process: a file that this one had open for writing while a test forked could not be run.
#[cfg(unix)]
fn copy_program(from: &std::path::Path, to: &std::path::Path) {
    assert!(std::process::Command::new("install").args([from, to]).status().unwrap().success());
}

/// A file of this repository.
fn shipped(path: &str) -> String {
    std::fs::read_to_string(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}
