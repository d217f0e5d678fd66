//! The boundary between the desktop channel and each system's way of showing a notification.
//! Every failure here is permanent, so that the terminal can stand in at once.

#[cfg(all(unix, not(target_os = "macos")))]
mod freedesktop;
#[cfg(unix)]
mod macos;
#[cfg(windows)]
mod windows;
#[cfg(all(unix, not(target_os = "macos")))]
mod wsl;

use async_trait::async_trait;

use crate::render::Texts;
use crate::text::{Limit, join};
use crate::{Alert, Caveat, Clicks, Failure, Sound, Withdraw};

pub(crate) const BODY_ROOM: usize = 500;
const TEXT_LIMIT: Limit = Limit::Chars(800);
/// Four pop-ups of this much fit on a screen of 768 pixels.
const SUMMARY_LIMIT: Limit = Limit::Chars(220);
const CODE_SHARE: usize = 250;
#[cfg(not(target_os = "macos"))]
const WINDOWS_SOUNDS: [&str; 3] = ["Default", "IM", "Reminder"];

#[async_trait]
pub(crate) trait Notifier: Send + Sync {
    /// Returns the name of the notification, for `Receipt::message`.
    async fn show(&self, alert: &Alert, sound: &Sound) -> Result<String, Failure>;

    /// Tests what can be tested without showing anything.
    async fn check(&self) -> Result<(), Failure>;

    fn caveat(&self) -> Option<Caveat> {
        None
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        None
    }

    fn as_clicks(&self) -> Option<&dyn Clicks> {
        None
    }
}

pub(crate) fn for_this_system() -> Box<dyn Notifier> {
    #[cfg(target_os = "macos")]
    return Box::<macos::NotificationCenter>::default();
    #[cfg(windows)]
    return Box::new(windows::Toasts);
    #[cfg(all(unix, not(target_os = "macos")))]
    match std::env::var_os("WSL_DISTRO_NAME").or_else(|| std::env::var_os("WSL_INTEROP")) {
        Some(_) => Box::new(wsl::Toasts),
        None if macos::is_this_system() => Box::<macos::NotificationCenter>::default(),
        None => Box::<freedesktop::Daemon>::default(),
    }
}

/// Whether a desktop alert would be Script Editor's: on macOS, without terminal-notifier.
pub fn desktop_is_script_editor() -> bool {
    #[cfg(unix)]
    return macos::is_this_system() && macos::find_terminal_notifier().is_none();
    #[cfg(windows)]
    false
}

/// The pop-up that this alert takes the place of. Finished subagents share one, and no other alert does.
#[cfg(unix)]
fn replaced_by(alert: &Alert) -> Option<&str> {
    if alert.kind == crate::Kind::Subagent { alert.thread.as_deref() } else { None }
}

/// The title, the text and the footer, all plain.
fn parts_of(alert: &Alert) -> [String; 3] {
    let mut alert = alert.clone();
    if !alert.origin.task.is_empty() {
        alert.notes.insert(0, format!("“{}”", alert.origin.task));
    }
    let texts = Texts::of(&alert);
    let limit = if alert.passages.is_empty() { TEXT_LIMIT } else { SUMMARY_LIMIT };
    let text = texts.text(limit, CODE_SHARE);
    [texts.title, text, texts.footer]
}

/// The title, and the rest as one text that is never empty.
fn title_and_text(alert: &Alert) -> (String, String) {
    let [title, text, footer] = parts_of(alert);
    let text = join([text.as_str(), &footer], "\n");
    (title.clone(), if text.is_empty() { title } else { text })
}
