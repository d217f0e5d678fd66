//! A person at a terminal, who reads the screen before deciding what to do next.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::process::Child;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::support::{Sandbox, wait_for, wait_until};

pub struct Person {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    reader: Option<JoinHandle<()>>,
    /// How many bytes were on the screen when they last typed.
    read_to: usize,
}

impl Person {
    pub fn runs(sandbox: &Sandbox, args: &[&str]) -> Self {
        let (keyboard, terminal) = open_terminal();
        let mut command = sandbox.command(args);
        command.stdin(terminal.try_clone().unwrap()).stdout(terminal.try_clone().unwrap()).stderr(terminal);
        let child = command.env("TERM", "xterm").env("NO_COLOR", "1").spawn().unwrap();

        let screen = Arc::new(Mutex::new(Vec::new()));
        let mut output = keyboard.try_clone().unwrap();
        let written = screen.clone();
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(size @ 1..) = output.read(&mut chunk) {
                written.lock().unwrap().extend(&chunk[..size]);
            }
        });
        Self { child, keyboard, screen, reader: Some(reader), read_to: 0 }
    }

    fn shown_since(&self, start: usize) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()[start..]).into()
    }

    /// Waits for `words`, and gives all that has appeared since they last typed.
    #[track_caller]
    pub fn sees(&self, words: &str) -> String {
        wait_for(words, || Some(self.shown_since(self.read_to)).filter(|shown| shown.contains(words)))
    }

    #[track_caller]
    pub fn answers(&mut self, question: &str, keys: &str) -> &mut Self {
        self.sees(question);
        // A prompt switches the echo off as it starts to read, and may drop what was typed before.
        wait_until("the prompt to read", || !self.echoes());
        self.types(keys)
    }

    pub fn types(&mut self, keys: &str) -> &mut Self {
        self.read_to = self.screen.lock().unwrap().len();
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn echoes(&self) -> bool {
        // SAFETY: the descriptor is open, and `settings` is a live local for which zeros are valid.
        unsafe {
            let mut settings: libc::termios = std::mem::zeroed();
            assert_eq!(libc::tcgetattr(self.keyboard.as_raw_fd(), &mut settings), 0);
            settings.c_lflag & libc::ECHO != 0
        }
    }

    /// Waits for the command to succeed, and gives all that it showed.
    #[track_caller]
    pub fn finishes(&mut self) -> String {
        let status = wait_for("the command's end", || self.child.try_wait().unwrap());
        self.reader.take().unwrap().join().unwrap();
        assert!(status.success(), "{status}");
        self.shown_since(0)
    }
}

impl Drop for Person {
    fn drop(&mut self) {
        // The test's output is shown only if it fails.
        println!("{}", self.shown_since(0));
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn open_terminal() -> (File, File) {
    let mut outer = 0;
    let mut inner = 0;
    // SAFETY: both pointers are to live locals, and each new descriptor gets one owner.
    let pair = unsafe {
        assert_eq!(libc::openpty(&mut outer, &mut inner, null_mut(), null(), null()), 0);
        (File::from_raw_fd(outer), File::from_raw_fd(inner))
    };
    // Unlike the originals, the copies are closed in the programs that other tests start.
    (pair.0.try_clone().unwrap(), pair.1.try_clone().unwrap())
}
