//! The idle time and the lock, as the services on a desktop's session bus report them.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use zbus::proxy::MethodFlags;
use zbus::{Connection, Proxy};

use crate::focus::Desk;
use crate::focus::program::Deadline;

const IDLE_MONITOR: &str = "org.gnome.Mutter.IdleMonitor";
const IDLE_MONITOR_PATH: &str = "/org/gnome/Mutter/IdleMonitor/Core";
/// GNOME has its own, and KDE has the common one.
const SCREEN_SAVERS: [(&str, &str); 2] = [
    ("org.gnome.ScreenSaver", "/org/gnome/ScreenSaver"),
    ("org.freedesktop.ScreenSaver", "/org/freedesktop/ScreenSaver"),
];

/// This starts a runtime, so it needs a thread that runs no async code.
pub fn desk(variables: &BTreeMap<String, String>, deadline: Deadline) -> Option<Desk> {
    let address = match variables.get("DBUS_SESSION_BUS_ADDRESS") {
        Some(address) => address.clone(),
        None => format!("unix:path={}/bus", variables.get("XDG_RUNTIME_DIR")?),
    };
    // Other kinds of address can start a program or lead to another computer.
    let socket = address.split(';').find(|address| address.starts_with("unix:"))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    runtime.block_on(async {
        let connecting = zbus::connection::Builder::address(socket).build();
        let bus = timeout(deadline.left(), connecting).await.ok()?.ok()?;
        let idle = ask::<u64>(&bus, IDLE_MONITOR, IDLE_MONITOR_PATH, "GetIdletime", deadline);
        let savers = SCREEN_SAVERS.map(|(name, path)| ask::<bool>(&bus, name, path, "GetActive", deadline));
        let (idle_millis, active) = tokio::join!(idle, join_all(savers));
        Some(Desk {
            idle_for: idle_millis.map(Duration::from_millis),
            is_locked: active.contains(&Some(true)),
        })
    })
}

/// Calls a method of the interface that has its service's name. A service that does not run is not started.
async fn ask<T: DeserializeOwned + zbus::Type>(
    bus: &Connection,
    service: &str,
    path: &str,
    method: &str,
    deadline: Deadline,
) -> Option<T> {
    let call = async {
        let proxy = Proxy::new(bus, service, path, service).await?;
        proxy.call_with_flags(method, MethodFlags::NO_AUTO_START, &()).await
    };
    timeout(deadline.left(), call).await.ok()?.ok()?
}
