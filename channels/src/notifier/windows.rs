//! Toasts on Windows.

use std::time::Duration;

use async_trait::async_trait;
use notify_rust::{Notification, Timeout};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{Notifier, WINDOWS_SOUNDS, title_and_text};
use crate::{Alert, Failure, Sound};

const TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Toasts;

#[async_trait]
impl Notifier for Toasts {
    async fn show(&self, alert: &Alert, sound: &Sound) -> Result<String, Failure> {
        let (title, text) = title_and_text(alert);
        let mut toast = Notification::new();
        toast.summary(&title).body(&text);
        if let Some(name) = sound.name(alert, WINDOWS_SOUNDS) {
            toast.sound_name(name);
        }
        if alert.kind.is_dialog() {
            toast.timeout(Timeout::Never);
        }
        // A thread of its own: the runtime would wait for a stuck `spawn_blocking` when it is dropped.
        let (report, reported) = oneshot::channel();
        std::thread::spawn(move || report.send(toast.show().map(drop).map_err(|error| error.to_string())));
        let cause = match timeout(TIMEOUT, reported).await {
            Ok(Ok(Ok(()))) => return Ok(String::new()),
            Ok(Ok(Err(error))) => format!("the toast was refused ({error})"),
            _ => "the notification service does not answer".into(),
        };
        Err(Failure::rejected(cause, "Run in a desktop session, with PowerShell's notifications turned on"))
    }

    /// Only a real toast would tell.
    async fn check(&self) -> Result<(), Failure> {
        Ok(())
    }
}
