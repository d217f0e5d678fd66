//! The channels that a command line names.

use anyhow::{Result, bail};
use hookhail_channels::Reach;
use hookhail_config::{Channels, Environment, Slot};

use crate::focus;

/// The channels named, or else all that could take an alert here, usable or not.
pub fn chosen<'a>(channels: &'a Channels, named: &[String], env: &Environment) -> Result<Vec<&'a Slot>> {
    let mut wanted = Vec::new();
    for name in named {
        match channels.slot(name.trim()) {
            Some(slot) => wanted.push(slot),
            None => bail!("there is no channel `{name}`. {}", channels.suggest(name)),
        }
    }
    if named.is_empty() {
        wanted.extend(channels.slots.iter().filter(|slot| !slot.is_stand_in() && !slot.is_unwanted()));
    }
    let terminal = channels.slot("terminal").filter(|slot| slot.ready().is_some());
    let mut unique: Vec<&Slot> = Vec::new();
    for slot in wanted {
        let lacks_desktop = slot.reach() == Some(Reach::Desktop) && !focus::has_desktop(env);
        let Some(slot) = (if lacks_desktop { terminal } else { Some(slot) }) else { continue };
        let is_same = |earlier: &&Slot| match (earlier.ready(), slot.ready()) {
            (Some(one), Some(other)) => one.destination == other.destination,
            _ => earlier.name == slot.name,
        };
        if !unique.iter().any(is_same) {
            unique.push(slot);
        }
    }
    if unique.is_empty() {
        bail!("no channel is turned on. Run `hookhail setup`");
    }
    Ok(unique)
}
