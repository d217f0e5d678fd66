//! `log`: what each event led to on each channel, in the words that the decision itself gave.

use std::collections::HashMap;

use anyhow::Result;
use hookhail_channels::text::{join, one_line};
use hookhail_config::Environment;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::model::time::{SECOND, format_length};
use crate::model::{AlertId, Entry, Outcome, Record, Timestamp};
use crate::store::Store;
use crate::{actions, clock, ui};

#[derive(clap::Args)]
pub struct Args {
    /// How many of the latest events
    #[arg(short = 'n', long, default_value_t = 20)]
    last: usize,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

/// An event, and each channel's steps in order.
struct Story {
    record: Record,
    channels: Vec<Vec<(Timestamp, Entry)>>,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let stories = latest(&actions::open_store(env), args.last);
    if args.json {
        ui::json(&stories.iter().map(Story::to_json).collect::<Vec<_>>())?;
    } else if stories.is_empty() {
        ui::say("No events yet. `hookhail doctor` checks that the hooks are registered.");
    } else {
        let (now, zone) = (clock::now(), clock::zone());
        stories.iter().for_each(|story| story.print(now, &zone));
    }
    Ok(true)
}

/// Oldest first.
fn latest(store: &Store, count: usize) -> Vec<Story> {
    let mut later_steps: HashMap<AlertId, Vec<Record>> = HashMap::new();
    let stories = store.history().filter_map(|record| {
        if record.is_step() {
            later_steps.entry(record.id.clone()).or_default().push(record);
            return None;
        }
        let later = later_steps.remove(&record.id).unwrap_or_default();
        let mut channels: Vec<Vec<(Timestamp, Entry)>> = Vec::new();
        for step in [&record].into_iter().chain(later.iter().rev()) {
            for entry in &step.channels {
                match channels.iter_mut().find(|steps| steps[0].1.channel == entry.channel) {
                    Some(steps) => steps.push((step.at, entry.clone())),
                    None => channels.push(vec![(step.at, entry.clone())]),
                }
            }
        }
        Some(Story { record, channels })
    });
    let mut stories: Vec<_> = stories.take(count).collect();
    stories.reverse();
    stories
}

impl Story {
    fn to_json(&self) -> Value {
        let channels = self.channels.iter().map(|steps| {
            let last = &steps[steps.len() - 1].1;
            let steps = steps.iter().map(|(at, entry)| json!({ "at": at, "outcome": entry.outcome, "reason": entry.reason }));
            json!({ "channel": last.channel, "outcome": last.outcome, "reason": last.reason, "steps": steps.collect::<Value>() })
        });
        let Record { id, at, event, title, session, session_id, note, .. } = &self.record;
        json!({
            "id": id, "at": at, "event": event, "title": title, "session": session, "session_id": session_id,
            "note": note, "channels": channels.collect::<Value>(),
        })
    }

    fn print(&self, now: Timestamp, zone: &TimeZone) {
        let Record { at, event, title, session, note, .. } = &self.record;
        let details = ui::faint(&one_line(&join([event.as_str(), session], " · ")));
        ui::say(format!(
            "{}  {}  {details}",
            clock::time_of_day(*at, now, zone),
            ui::strong(&one_line(title))
        ));
        if !note.is_empty() {
            ui::say(format!("  nothing sent: {}", one_line(note)));
        }
        let mut rows = Vec::new();
        for steps in &self.channels {
            // `queued` is news only while nothing has followed.
            let shown =
                steps.iter().filter(|(_, entry)| entry.outcome != Outcome::Queued || steps.len() == 1);
            for (position, (step_at, entry)) in shown.enumerate() {
                let name = if position == 0 { one_line(&entry.channel) } else { String::new() };
                let delay = step_at.since(*at);
                let delay = if delay >= SECOND {
                    ui::faint(&format!("+{}", format_length(delay)))
                } else {
                    String::new()
                };
                rows.push(vec![
                    format!("  {name}"),
                    ui::outcome(entry.outcome),
                    delay,
                    one_line(&entry.reason),
                ]);
            }
        }
        ui::table(&rows);
    }
}
