//! An audit log of JSON Lines.

use std::io::Write;
use std::path::PathBuf;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::registry::Backend;
use crate::{Alert, Channel, Checked, Failure, Http, Invalid, Reach, Receipt, Spec};

pub(super) static SPEC: Spec = Spec {
    reach: Reach::Audit,
    folds: false,
    user_only: true,
    ..Spec::of::<File>(
        "file",
        "A log with one JSON object on each line.",
        r#"{"path": "~/claude-audit.jsonl"}"#,
    )
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    /// The file to append to: an absolute path, or one that starts with `~/`.
    path: PathBuf,
}

impl Backend for File {
    fn validated(self) -> Result<Self, Invalid> {
        let in_home =
            self.path.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        match in_home.unwrap_or(self.path) {
            path if path.is_absolute() => Ok(Self { path }),
            _ => Err(Invalid::new("path", "must be absolute, or start with ~/")),
        }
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

    fn write(&self, alert: &Alert) -> Result<Receipt, Failure> {
        let line = serde_json::json!(alert).to_string() + "\n";
        let file = std::fs::File::options().create(true).append(true).open(&self.path);
        file.and_then(|mut file| file.write_all(line.as_bytes())).map_err(|error| {
            Failure::rejected(format!("the file cannot be written ({error})"), "Check `path`")
        })?;
        Ok(Receipt::default())
    }

    async fn send(&self, alert: &Alert, _: &Http) -> Result<Receipt, Failure> {
        self.write(alert)
    }

    async fn check(&self, _: &Http) -> Result<Checked, Failure> {
        Ok(Checked::Reachable)
    }
}
