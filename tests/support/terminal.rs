//! Runs a command on a terminal, and answers its questions.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use super::{Sandbox, wait_until};

impl Sandbox {
    /// Types each answer once its question has appeared, and gives all that the command showed.
    #[track_caller]
    pub fn converse(&self, args: &[&str], exchanges: &[(&str, &str)]) -> String {
        let (mut keyboard, terminal) = open_terminal();
        let mut command = self.command(args);
        command.stdin(terminal.try_clone().unwrap()).stdout(terminal.try_clone().unwrap()).stderr(terminal);
        let mut child = command.env("TERM", "xterm").env("NO_COLOR", "1").spawn().unwrap();
        drop(command);

        let screen = Arc::new(Mutex::new(Vec::new()));
        let (mut output, written) = (keyboard.try_clone().unwrap(), screen.clone());
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(size @ 1..) = output.read(&mut chunk) {
                written.lock().unwrap().extend(&chunk[..size]);
            }
        });
        let shown_since =
            |start: usize| String::from_utf8_lossy(&screen.lock().unwrap()[start..]).into_owned();
        let mut start = 0;
        for (question, answer) in exchanges {
            wait_until(question, || shown_since(start).contains(question));
            start = screen.lock().unwrap().len();
            keyboard.write_all(answer.as_bytes()).unwrap();
        }
        wait_until("the command's end", || child.try_wait().unwrap().is_some());
        reader.join().unwrap();
        shown_since(0)
    }
}

pub fn open_terminal() -> (File, File) {
    let (mut outer, mut inner) = (0, 0);
    // SAFETY: both pointers are to live locals, and each new descriptor gets one owner.
    let pair = unsafe {
        assert_eq!(libc::openpty(&mut outer, &mut inner, null_mut(), null(), null()), 0);
        (File::from_raw_fd(outer), File::from_raw_fd(inner))
    };
    // Unlike the originals, the copies are closed in the programs that other tests start.
    (pair.0.try_clone().unwrap(), pair.1.try_clone().unwrap())
}
