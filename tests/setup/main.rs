//! First use, through the binary: `install`, `setup`, `init`, `doctor`, and the files that ship with them.

#[path = "../support/mod.rs"]
mod support;

mod install;
mod settings_edit;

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

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}
