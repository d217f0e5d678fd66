//! `stats`: how long sessions waited for you, by day, project and kind, and which prompts cost the most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use hookhail_channels::text::{join, one_line};
use hookhail_config::{Environment, Places};
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::agents::claude::permissions;
use crate::clock;
use crate::model::time::{as_millis, format_length};
use crate::model::{Timestamp, Waited};
use crate::store::Store;
use crate::ui::{self, counting};

const BAR_CELLS: u128 = 14;
/// A long label loses its middle: a command is known by its start, and a path by its end.
const LABEL_START_CHARS: usize = 15;
const LABEL_END_CHARS: usize = 24;
const TOP_PROMPTS: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hookhail stats                        The last week, in all projects
  hookhail stats --days 30 --project    The last month, in this project")]
pub struct Args {
    /// How many days to cover, today included
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..=366))]
    days: u16,
    /// Count only the project in this folder
    #[arg(long)]
    project: bool,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    name: String,
    waits: usize,
    #[serde(rename = "millis", with = "as_millis")]
    length: Duration,
    #[serde(rename = "median_millis", with = "as_millis")]
    median: Duration,
    denied: usize,
}

#[derive(Serialize)]
struct Report {
    total: Row,
    days: Vec<Row>,
    projects: Vec<Row>,
    kinds: Vec<Row>,
    prompts: Vec<Row>,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let places = Places::find(env);
    let waits = Store::open(&places.state_dir).waits();
    let waits = waits.filter(|waited| !args.project || waited.project_dir == places.project.identity());
    let report = Report::of(waits, args.days.into(), clock::now(), &clock::zone());
    if args.json {
        ui::json(&report)?;
    } else if report.total.waits == 0 {
        ui::say(format!("No session waited for you in the last {}.", counting(args.days.into(), "day")));
    } else {
        report.print();
    }
    Ok(true)
}

impl Row {
    fn of(name: String, waits: &[&Waited]) -> Self {
        let mut lengths: Vec<_> = waits.iter().map(|waited| waited.length).collect();
        lengths.sort_unstable();
        let at = |index: usize| lengths.get(index).copied().unwrap_or_default();
        Self {
            name,
            waits: waits.len(),
            length: lengths.iter().fold(Duration::ZERO, |sum, length| sum.saturating_add(*length)),
            median: (at(waits.len() / 2) + at(waits.len().saturating_sub(1) / 2)) / 2,
            denied: waits.iter().filter(|waited| waited.approved == Some(false)).count(),
        }
    }

    fn cells(&self, longest: Duration) -> Vec<String> {
        let cells = (self.length.as_millis() * BAR_CELLS).div_ceil(longest.as_millis().max(1));
        let label = format!("  {}", without_middle(&one_line(&self.name)));
        let denied = if self.denied == 0 { String::new() } else { format!("{} denied", self.denied) };
        let detail =
            [&counting(self.waits, "wait"), &format!("median {}", format_length(self.median)), &denied];
        let bar = ui::notable(&"█".repeat(cells as usize));
        vec![label, bar, format_length(self.length), ui::faint(&join(detail.map(String::as_str), ", "))]
    }
}

impl Report {
    /// A wait counts for the day on which it began.
    fn of(waits: impl Iterator<Item = Waited>, days: usize, now: Timestamp, zone: &TimeZone) -> Self {
        let today = clock::local(now, zone).date();
        let dates = std::iter::successors(Some(today), |date| date.yesterday().ok()).take(days);
        let mut by_day: BTreeMap<_, Vec<Waited>> = dates.map(|date| (date, Vec::new())).collect();
        for waited in waits {
            if let Some(day) = by_day.get_mut(&clock::local(waited.opened_at, zone).date()) {
                day.push(waited);
            }
        }
        let all: Vec<_> = by_day.values().flatten().collect();
        let dialogs: Vec<_> = all.iter().copied().filter(|waited| waited.kind.is_dialog()).collect();
        let mut names = HashMap::new();
        let mut prompts = grouped(&dialogs, |waited| {
            let key = (waited.kind.words(), &waited.tool, &waited.target, &waited.project_dir);
            names.entry(key).or_insert_with(|| prompt_name(waited)).clone()
        });
        prompts.truncate(TOP_PROMPTS);
        Self {
            total: Row::of("total".into(), &all),
            days: by_day.iter().map(|(date, day)| Row::of(date.to_string(), &Vec::from_iter(day))).collect(),
            projects: grouped(&all, |waited| waited.project_dir.to_string_lossy().into_owned()),
            kinds: grouped(&all, |waited| waited.kind.words().into()),
            prompts,
        }
    }

    fn print(mut self) {
        ui::say(format!(
            "Sessions waited {} for you in the last {}, in {}.",
            ui::strong(&format_length(self.total.length)),
            counting(self.days.len(), "day"),
            counting(self.total.waits, "wait"),
        ));
        shorten_projects(&mut self.projects);
        self.days.retain(|day| day.waits > 0);
        let sections = [
            ("By day", &self.days),
            ("By project", &self.projects),
            ("By kind", &self.kinds),
            ("Costliest prompts", &self.prompts),
        ];
        let mut table = Vec::new();
        for (heading, rows) in sections.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let longest = rows.iter().map(|row| row.length).max().unwrap_or_default();
            table.extend([Vec::new(), vec![ui::strong(heading)]]);
            table.extend(rows.iter().map(|row| row.cells(longest)));
        }
        ui::table(&table);
        if !self.prompts.is_empty() {
            ui::say("\n`hookhail allow` proposes rules for the prompts that you always approve.");
        }
    }
}

fn without_middle(label: &str) -> String {
    let chars: Vec<char> = label.chars().collect();
    if chars.len() <= LABEL_START_CHARS + 1 + LABEL_END_CHARS {
        return label.into();
    }
    let start = String::from_iter(&chars[..LABEL_START_CHARS]);
    let end = String::from_iter(&chars[chars.len() - LABEL_END_CHARS..]);
    format!("{start}…{end}")
}

/// The longest first.
fn grouped<'a>(waits: &[&'a Waited], mut name: impl FnMut(&'a Waited) -> String) -> Vec<Row> {
    let mut groups: BTreeMap<String, Vec<&Waited>> = BTreeMap::new();
    waits.iter().for_each(|waited| groups.entry(name(waited)).or_default().push(waited));
    let mut rows: Vec<_> = groups.into_iter().map(|(name, waits)| Row::of(name, &waits)).collect();
    rows.sort_by_key(|row| Reverse(row.length));
    rows
}

fn prompt_name(waited: &Waited) -> String {
    let usual = permissions::usual_name(waited);
    let inside = Path::new(&waited.target).strip_prefix(&waited.project_dir).ok().and_then(Path::to_str);
    match usual.as_deref().or(inside).unwrap_or(&waited.target) {
        "" => join([waited.kind.words(), &waited.tool], ": "),
        target => join([waited.tool.as_str(), target], ": "),
    }
}

/// Names each project by its folder, and by that folder's parent too where two share a name.
fn shorten_projects(rows: &mut [Row]) {
    let ending = |row: &Row, count| {
        let path = Path::new(&row.name);
        let start = path.ancestors().nth(count).and_then(|above| path.strip_prefix(above).ok());
        start.unwrap_or(path).to_string_lossy().into_owned()
    };
    let folders: Vec<_> = rows.iter().map(|row| ending(row, 1)).collect();
    for (row, folder) in rows.iter_mut().zip(&folders) {
        row.name = ending(row, folders.iter().filter(|other| *other == folder).count().min(2));
    }
}
