//! Notifications on Linux and the BSDs, through the daemon on the session bus.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use notify_rust::{Hint, Notification, NotificationHandle, NotificationResponse, Timeout};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};
use zbus::Connection;

use super::{Notifier, parts_of, replaced_by, title_and_text};
use crate::render::wrap;
use crate::text::{escape_markup, join};
use crate::{Alert, Caveat, Clicks, Failure, Http, Kind, Receipt, Sound, Urgency, Withdraw, program};

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const BUS: &str = "org.freedesktop.DBus";
const BUS_PATH: &str = "/org/freedesktop/DBus";
const TIMEOUT: Duration = Duration::from_secs(3);
const SOUNDS: [&str; 3] = ["complete", "message-new-instant", "dialog-warning"];
/// Each handle is a connection, and a bus allows a user only so many.
const MAX_HANDLES: usize = 32;

#[derive(Default)]
pub(super) struct Daemon {
    on_screen: Mutex<VecDeque<Shown>>,
}

/// A notification that this value sent.
struct Shown {
    name: String,
    /// Clicks go only to the connection that sent it, and GNOME lets only that one close it.
    handle: Arc<NotificationHandle>,
    /// Turns true at a click, and loses its sender when none can come any more.
    clicked: watch::Receiver<bool>,
    listener: AbortHandle,
}

impl Shown {
    /// Listens from now on, because a click that comes while nobody listens is lost.
    fn watch(name: String, handle: NotificationHandle) -> Self {
        let handle = Arc::new(handle);
        let (report, clicked) = watch::channel(false);
        let listening = handle.clone();
        let listener = tokio::spawn(async move {
            let note = |response: &NotificationResponse| {
                report.send_replace(matches!(response, NotificationResponse::Default));
            };
            listening.wait_for_action_async(note).await;
        });
        Self { name, handle, clicked, listener: listener.abort_handle() }
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

impl Daemon {
    fn on_screen(&self) -> MutexGuard<'_, VecDeque<Shown>> {
        self.on_screen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find<T>(&self, shown: &str, part: fn(&Shown) -> T) -> Option<T> {
        self.on_screen().iter().find(|sent| sent.name == shown).map(part)
    }

    fn forget(&self, shown: &str) {
        self.on_screen().retain(|sent| sent.name != shown);
    }
}

struct Bus(Connection);

impl Bus {
    async fn connect() -> Result<Self, Failure> {
        Connection::session().await.map(Self).map_err(|error| {
            let cure = "Run in a desktop session, or use the terminal or a remote channel";
            Failure::rejected(format!("there is no desktop session bus ({error})"), cure)
        })
    }

    async fn capabilities(&self) -> Result<Vec<String>, Failure> {
        let reply = self.0.call_method(Some(SERVICE), PATH, Some(SERVICE), "GetCapabilities", &()).await;
        reply.and_then(|reply| reply.body().deserialize()).map_err(no_daemon)
    }

    /// Names this run of the daemon. Its ids start again with each run, and then mean other notifications.
    async fn daemon_run(&self) -> zbus::Result<String> {
        let bus = self.0.call_method(Some(BUS), BUS_PATH, Some(BUS), "GetId", &()).await?;
        let owner = self.0.call_method(Some(BUS), BUS_PATH, Some(BUS), "GetNameOwner", &SERVICE).await?;
        Ok(bus.body().deserialize::<String>()? + &owner.body().deserialize::<String>()?)
    }

    /// The id in `shown`, if the daemon that gave it still runs.
    async fn live_id(&self, shown: &str) -> Option<u32> {
        let (run, id) = shown.rsplit_once('/')?;
        if self.daemon_run().await.ok()? == run { id.parse().ok() } else { None }
    }

    /// dunst's "do not disturb", which a sound played beside it must respect.
    async fn is_paused(&self) -> bool {
        let (properties, paused) = ("org.freedesktop.DBus.Properties", ("org.dunstproject.cmd0", "paused"));
        let reply = self.0.call_method(Some(SERVICE), PATH, Some(properties), "Get", &paused).await;
        let value = reply.and_then(|reply| reply.body().deserialize::<zbus::OwnedVariant>());
        value.is_ok_and(|value| bool::try_from(value).unwrap_or(false))
    }
}

fn no_daemon(error: impl Display) -> Failure {
    let cure = "Start a notification daemon, such as dunst or mako";
    Failure::rejected(format!("no notification daemon took the alert ({error})"), cure)
}

async fn with_timeout<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let frozen = || Failure::rejected("the notification daemon does not answer", "Restart it");
    timeout(TIMEOUT, work).await.unwrap_or_else(|_| Err(frozen()))
}

fn notification(alert: &Alert, has_markup: bool) -> Notification {
    let (title, mut text) = title_and_text(alert);
    if has_markup {
        let [_, body, footer] = parts_of(alert).map(|text| escape_markup(&text));
        text = join([body.as_str(), &wrap("<i>", &footer, "</i>")], "\n");
    }
    let icon = match alert.kind {
        Kind::Failed | Kind::Blocked => "dialog-error",
        _ if alert.urgency == Urgency::Critical => "dialog-warning",
        kind if kind.is_dialog() || alert.asks => "dialog-question",
        _ => "dialog-information",
    };
    // Critical breaks through "do not disturb", which quiet hours must not.
    let urgency = match alert.urgency {
        Urgency::Low => notify_rust::Urgency::Low,
        Urgency::Critical if !alert.quiet => notify_rust::Urgency::Critical,
        _ => notify_rust::Urgency::Normal,
    };
    // GNOME drops a notification when its sender exits, if the name is that of an installed app.
    let mut notification = Notification::new();
    notification.appname("hookhail").summary(&title).body(&text).icon(icon).urgency(urgency);
    notification.action("default", "Go to the session");
    if alert.asks || (alert.kind.is_dialog() && alert.urgency >= Urgency::High) {
        notification.timeout(Timeout::Never);
    }
    notification
}

/// For daemons that play nothing, such as dunst and mako. With no player installed it stays silent.
fn play(name: &str) {
    let file = format!("/usr/share/sounds/freedesktop/stereo/{name}.oga");
    let players =
        [("canberra-gtk-play", format!("--id={name}")), ("pw-play", file.clone()), ("paplay", file)];
    for (player, argument) in players {
        // Through tokio, which collects the player once it has ended.
        if tokio::process::Command::from(program::command(player)).arg(argument).spawn().is_ok() {
            return;
        }
    }
}

#[async_trait]
impl Notifier for Daemon {
    async fn show(&self, alert: &Alert, sound: &Sound) -> Result<String, Failure> {
        with_timeout(async {
            let bus = Bus::connect().await?;
            let capabilities = bus.capabilities().await?;
            let can = |what: &str| capabilities.iter().any(|capability| capability == what);
            let sound = sound.name(alert, SOUNDS);
            let plays_itself = sound.is_some() && !can("sound") && !bus.is_paused().await;
            let run = bus.daemon_run().await.map_err(no_daemon)?;

            let mut notification = notification(alert, can("body-markup"));
            notification.hint(sound.map_or(Hint::SuppressSound(true), |name| Hint::SoundName(name.into())));
            if let Some(earlier) = replaced_by(alert)
                && let Some(id) = bus.live_id(earlier).await
            {
                notification.id(id);
            }
            let handle = notification.show_async().await.map_err(no_daemon)?;
            if plays_itself && let Some(name) = sound {
                play(name);
            }

            let shown = format!("{run}/{}", handle.id());
            let mut on_screen = self.on_screen();
            on_screen.push_front(Shown::watch(shown.clone(), handle));
            on_screen.truncate(MAX_HANDLES);
            Ok(shown)
        })
        .await
    }

    async fn check(&self) -> Result<(), Failure> {
        with_timeout(async { Bus::connect().await?.capabilities().await.map(drop) }).await
    }

    fn caveat(&self) -> Option<Caveat> {
        // Critical would keep the banner up, but would also break through "do not disturb".
        std::env::var("XDG_CURRENT_DESKTOP").unwrap_or_default().contains("GNOME").then(|| {
            Caveat::new(
                "GNOME hides a banner after 4 seconds, unless the alert is critical",
                "Look in its list of notifications, or give a route `remind`",
            )
        })
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        Some(self)
    }

    fn as_clicks(&self) -> Option<&dyn Clicks> {
        Some(self)
    }
}

#[async_trait]
impl Withdraw for Daemon {
    fn clears_for_free(&self) -> bool {
        true
    }

    async fn withdraw(&self, _: &Alert, sent: &Receipt, _: &str, _: &Http) -> Result<(), Failure> {
        let shown = sent.message.as_str();
        let handle = self.find(shown, |sent| sent.handle.clone());
        self.forget(shown);
        with_timeout(async {
            // With its bus or its daemon, the notification has gone too.
            let Ok(bus) = Bus::connect().await else { return Ok(()) };
            match (bus.live_id(shown).await, handle) {
                (None, _) => {}
                (Some(_), Some(handle)) => handle.close_async().await,
                // An error here means that it is closed already.
                (Some(id), None) => {
                    bus.0
                        .call_method(Some(SERVICE), PATH, Some(SERVICE), "CloseNotification", &id)
                        .await
                        .ok();
                }
            }
            Ok(())
        })
        .await
    }
}

#[async_trait]
impl Clicks for Daemon {
    async fn clicked(&self, sent: &Receipt) -> bool {
        let shown = sent.message.as_str();
        let Some(mut clicked) = self.find(shown, |sent| sent.clicked.clone()) else { return false };
        // A daemon that dies sends no signal that the notification has closed, so this watches for its end.
        let daemon_ends = async {
            let Ok(bus) = Bus::connect().await else { return };
            while bus.live_id(shown).await.is_some() {
                sleep(Duration::from_secs(5)).await;
            }
        };
        tokio::select! {
            _ = clicked.changed() => {}
            () = daemon_ends => {}
        }
        self.forget(shown);
        *clicked.borrow()
    }
}
