//! An audit log of JSON Lines.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::registry::Backend;
use crate::render::record::Record;
use crate::setting::expand_home;
use crate::{Alert, Channel, Checked, Failure, Http, Invalid, Reach, Receipt, Spec, WriteSync};

pub(super) static SPEC: Spec = Spec {
    reach: Reach::Audit,
    user_only: true,
    ..Spec::of::<File>(
        "file",
        "A log with one JSON object on each line.",
        r#"{"path": "~/claude-audit.jsonl"}"#,
    )
    .for_programs()
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    /// The file to append to: an absolute path, or one that starts with `~/`.
    path: PathBuf,
}

impl Backend for File {
    fn validated(self) -> Result<Self, Invalid> {
        match expand_home(&self.path) {
            path if path.is_absolute() => Ok(Self { path }),
            _ => Err(Invalid::new("path", "must be absolute, or start with ~/")),
        }
    }
}

impl File {
    fn open(&self) -> io::Result<fs::File> {
        let mut options = fs::File::options();
        let mut folders = DirBuilder::new();
        options.create(true).append(true);
        #[cfg(unix)]
        {
            // Opening a FIFO would otherwise wait for a reader, and Claude Code with it.
            options.mode(0o600).custom_flags(rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
            folders.mode(0o700);
        }
        let file = match (options.open(&self.path), self.path.parent()) {
            (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
                folders.recursive(true).create(folder).and_then(|()| options.open(&self.path))
            }
            (opened, _) => opened,
        }?;
        // Only a regular file will do. A pipe could mix the lines of two hooks, and /dev/stdout would spoil the
        // hook's reply to Claude Code.
        if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
    }
}

fn unwritable(error: io::Error) -> Failure {
    let cure = "Check that `path` names a regular file, its permissions, and the free space";
    Failure::rejected(format!("the file cannot be written ({error})"), cure)
}

impl WriteSync for File {
    /// One appending write, so that the lines of hooks that run at once do not mix.
    fn write(&self, alert: &Alert) -> Result<Receipt, Failure> {
        let line = Record::for_audit(alert).line();
        self.open().and_then(|mut file| file.write_all(line.as_bytes())).map_err(unwritable)?;
        Ok(Receipt::default())
    }
}

#[async_trait]
impl Channel for File {
    fn address(&self) -> String {
        self.path.display().to_string()
    }

    fn secrets(&self) -> Vec<&str> {
        Vec::new()
    }

    fn as_write(&self) -> Option<&dyn WriteSync> {
        Some(self)
    }

    async fn send(&self, alert: &Alert, _: &Http) -> Result<Receipt, Failure> {
        self.write(alert)
    }

    async fn check(&self, _: &Http) -> Result<Checked, Failure> {
        self.open().map(|_| Checked::Reachable).map_err(unwritable)
    }
}
