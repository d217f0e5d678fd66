//! Linux and macOS.

mod detach;
mod process;
mod waker;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::Result;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

pub use detach::{exit_at_once, outlive_hangups, spawn_detached, spawn_in_background};
pub use process::{start_time, terminal_input_at, terminate};
pub use waker::{Waker, wake};

pub fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

pub fn create_private_dir(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn replace(draft: &Path, path: &Path) -> Result<()> {
    std::fs::rename(draft, path)
}
