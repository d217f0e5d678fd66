//! `log`: what each event led to on each channel, in the words that the decision itself gave.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use hookhail_channels::text::{join, one_line};
use hookhail_config::{Environment, Skip};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::model::time::{SECOND, format_length};
use crate::model::{AlertId, Entry, Outcome, Record, Timestamp};
use crate::store::Store;
use crate::{actions, clock, ui};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// These hold for every event of a session, so they are printed only once for each session.
const STANDING_REASONS: [Skip; 2] = [Skip::StandsBy, Skip::NoDesktop];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hookhail log -n 5               Why did the last five events alert me, or not?
  hookhail log --session oauth    Only the sessions with `oauth` in their name
  hookhail log --follow           Watch alerts go out")]
pub struct Args {
    /// How many of the latest events to show
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 20)]
    last: usize,
    /// Show only the sessions that have this in their name, or at the start of their id
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Keep running, and show each new event and step
    #[arg(short, long)]
    follow: bool,
    /// Print a JSON array or, with --follow, one object on each line
    #[arg(long)]
    json: bool,
}

impl Args {
    fn wants(&self, event: &Record) -> bool {
        let Some(wanted) = &self.session else { return true };
        let wanted = wanted.to_lowercase();
        event.session.to_lowercase().contains(&wanted) || event.session_id.to_lowercase().starts_with(&wanted)
    }
}

/// An event, and each channel's steps in order.
struct Story {
    event: Record,
    channels: Vec<Vec<(Timestamp, Entry)>>,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let store = actions::open_store(env);
    let mut history = store.history().peekable();
    let newest = history.peek().cloned();
    let stories = latest(history, &args);
    if args.json && !args.follow {
        ui::json(&stories.iter().map(Story::to_json).collect::<Vec<_>>())?;
        return Ok(true);
    }
    if stories.is_empty() && !args.follow {
        ui::say(match &args.session {
            Some(name) => format!("No events of a session called `{}`.", one_line(name)),
            None => "No events yet. `hookhail doctor` checks that the hooks are registered.".into(),
        });
    }
    let mut printer = Printer { as_json: args.json, zone: clock::zone(), last: None, said: HashSet::new() };
    let mut printed = stories.iter().try_for_each(|story| printer.print(story));
    if args.follow && printed.is_ok() {
        printed = follow(&store, newest, &args, &mut printer);
    }
    match printed {
        // A reader that has gone away, such as `head`, is no error.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(true),
    }
}

/// Takes the history newest first, and gives the stories oldest first.
fn latest(history: impl Iterator<Item = Record>, args: &Args) -> Vec<Story> {
    let mut later_steps: HashMap<AlertId, Vec<Record>> = HashMap::new();
    let mut stories = Vec::new();
    for record in history {
        if stories.len() == args.last {
            break;
        }
        if record.is_step() {
            later_steps.entry(record.id.clone()).or_default().push(record);
            continue;
        }
        let later = later_steps.remove(&record.id).unwrap_or_default();
        if args.wants(&record) {
            stories.push(Story::of(&record, [&record].into_iter().chain(later.iter().rev())));
        }
    }
    stories.reverse();
    stories
}

/// Prints each record that is written after `newest`, until the output fails.
fn follow(store: &Store, mut newest: Option<Record>, args: &Args, printer: &mut Printer) -> io::Result<()> {
    loop {
        std::thread::sleep(POLL_INTERVAL);
        let fresh: Vec<_> = store.history().take_while(|record| Some(record) != newest.as_ref()).collect();
        for record in fresh.into_iter().rev() {
            let event = if record.is_step() {
                store.history().find(|earlier| earlier.id == record.id && !earlier.is_step())
            } else {
                Some(record.clone())
            };
            if let Some(event) = event
                && args.wants(&event)
            {
                printer.print(&Story::of(&event, [&record]))?;
            }
            newest = Some(record);
        }
    }
}

impl Story {
    fn of<'a>(event: &Record, steps: impl IntoIterator<Item = &'a Record>) -> Self {
        let mut channels: Vec<Vec<(Timestamp, Entry)>> = Vec::new();
        for step in steps {
            for entry in &step.channels {
                match channels.iter_mut().find(|steps| steps[0].1.channel == entry.channel) {
                    Some(steps) => steps.push((step.at, entry.clone())),
                    None => channels.push(vec![(step.at, entry.clone())]),
                }
            }
        }
        Self { event: event.clone(), channels }
    }

    fn to_json(&self) -> Value {
        let channels = self.channels.iter().map(|steps| {
            let last = &steps[steps.len() - 1].1;
            let steps = steps.iter().map(|(at, entry)| json!({ "at": at, "outcome": entry.outcome, "reason": entry.reason }));
            json!({ "channel": last.channel, "outcome": last.outcome, "reason": last.reason, "steps": steps.collect::<Value>() })
        });
        let Record { id, at, event, title, session, session_id, note, .. } = &self.event;
        json!({
            "id": id, "at": at, "event": event, "title": title, "session": session, "session_id": session_id,
            "note": note, "channels": channels.collect::<Value>(),
        })
    }
}

struct Printer {
    as_json: bool,
    zone: TimeZone,
    /// The event whose heading was printed last. Its further steps need no new one.
    last: Option<AlertId>,
    /// Each session's id, with the standing reasons that were printed for it.
    said: HashSet<(String, String)>,
}

impl Printer {
    fn print(&mut self, story: &Story) -> io::Result<()> {
        let mut out = io::stdout().lock();
        if self.as_json {
            return writeln!(out, "{}", story.to_json());
        }
        let Record { id, at, event, title, session, note, .. } = &story.event;
        if self.last.as_ref() != Some(id) {
            let time = clock::time_of_day(*at, clock::now(), &self.zone);
            let details = ui::faint(&one_line(&join([event.as_str(), session], " · ")));
            writeln!(out, "{time}  {}  {details}", ui::strong(&one_line(title)))?;
            if !note.is_empty() {
                writeln!(out, "  nothing sent: {}", one_line(note))?;
            }
            self.last = Some(id.clone());
        }
        for line in ui::columns(&self.rows(story)) {
            writeln!(out, "{line}")?;
        }
        Ok(())
    }

    fn rows(&mut self, story: &Story) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        for steps in &story.channels {
            let mut name = one_line(&steps[0].1.channel);
            for (at, entry) in steps {
                // `queued` is news only while nothing has followed.
                let is_overtaken = entry.outcome == Outcome::Queued && steps.len() > 1;
                if is_overtaken || self.is_repeat(entry, &story.event) {
                    continue;
                }
                let delay = at.since(story.event.at);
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
                name.clear();
            }
        }
        rows
    }

    fn is_repeat(&mut self, entry: &Entry, event: &Record) -> bool {
        let is_standing = STANDING_REASONS.iter().any(|skip| skip.to_string() == entry.reason);
        is_standing && !self.said.insert((event.session_id.clone(), entry.reason.clone()))
    }
}
