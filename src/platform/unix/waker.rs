//! A named pipe, through which a hook wakes a courier that sleeps between its checks.

use std::ffi::CString;
use std::fs::File;
use std::io::{Result, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

/// Wakes whoever waits on the `Waker` at `path`. It never blocks.
pub fn wake(path: &Path) {
    if let Ok(mut pipe) = open(path) {
        let _ = pipe.write(&[0]);
    }
}

/// Has no pipe on a file system that cannot hold one.
pub struct Waker(Option<pipe::Receiver>);

impl Waker {
    pub fn new(path: &Path) -> Self {
        if let Ok(name) = CString::new(path.as_os_str().as_bytes()) {
            // SAFETY: `name` is a valid C string. If this leaves no pipe, the open below fails.
            unsafe { libc::mkfifo(name.as_ptr(), 0o600) };
        }
        Self(open(path).and_then(pipe::Receiver::from_file).ok())
    }

    /// Resolves when woken. Without a pipe it resolves after a short sleep.
    pub async fn wait(&mut self) {
        match &mut self.0 {
            Some(pipe) => drop(pipe.read(&mut [0; 4096]).await),
            None => tokio::time::sleep(Duration::from_millis(200)).await,
        }
    }
}

/// Opens both ends, so that a write never lacks a reader and a read never meets the end of the pipe.
fn open(path: &Path) -> Result<File> {
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)
}
