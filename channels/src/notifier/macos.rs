//! Notifications on macOS, through `osascript`. Unlike notify-rust there, it reports its failures.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;

use super::{Notifier, title_and_text};
use crate::{Alert, Failure, Sound, program};

const TIMEOUT: Duration = Duration::from_secs(3);
const SOUNDS: [&str; 3] = ["Glass", "Ping", "Sosumi"];

/// The notification comes as JSON on stdin, so its text is never part of a script or an argument.
const SCRIPT: &str = "
const input = $.NSFileHandle.fileHandleWithStandardInput.readDataToEndOfFile;
const shown = JSON.parse($.NSString.alloc.initWithDataEncoding(input, $.NSUTF8StringEncoding).js);
const app = Application.currentApplication();
app.includeStandardAdditions = true;
app.displayNotification(shown.text, shown.options);";

pub(super) struct NotificationCenter;

#[async_trait]
impl Notifier for NotificationCenter {
    async fn show(&self, alert: &Alert, sound: &Sound) -> Result<String, Failure> {
        self.check().await?;
        let (title, text) = title_and_text(alert);
        let mut options = json!({ "withTitle": title });
        if let Some(name) = sound.name(alert, SOUNDS) {
            options["soundName"] = name.into();
        }
        let input = json!({ "text": text, "options": options }).to_string();
        let mut osascript = program::command("/usr/bin/osascript");
        osascript.args(["-l", "JavaScript", "-e", SCRIPT]);
        let ran = program::feed(osascript, input.as_bytes(), TIMEOUT).await;
        ran.map(|()| String::new()).map_err(|error| {
            let cure = "Allow Script Editor's notifications in System Settings";
            Failure::rejected(error.describe("osascript", str::to_owned), cure)
        })
    }

    /// Whoever is logged in at the screen owns the console. For anyone else, nothing would show.
    async fn check(&self) -> Result<(), Failure> {
        let owner = |path: &Path| path.metadata().ok().map(|metadata| metadata.uid());
        match (owner(Path::new("/dev/console")), std::env::home_dir().and_then(|home| owner(&home))) {
            (Some(at_screen), Some(user)) if at_screen != user => Err(Failure::rejected(
                "you are not logged in at this Mac's screen",
                "Log in there, or use the terminal or a remote channel",
            )),
            _ => Ok(()),
        }
    }
}
