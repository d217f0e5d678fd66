//! `stats`: how long sessions waited for you, by day, project and kind, and which prompts cost the most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::Result;
use hookhail_channels::text::{Limit, cut, join, one_line};
use hookhail_config::{Environment, Places};
use jiff::tz::TimeZone;
use serde::Serialize;

use super::allow::counting;
use crate::clock::{self, Millis};
use crate::session::Waited;
use crate::state::State;
use crate::{rules, ui};

const BAR_CELLS: u128 = 14;
const LABEL_CHARS: usize = 32;
const TOP_PROMPTS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// How many days to cover, today included
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..=366))]
    days: u16,
    /// Only this project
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
    millis: Millis,
    median_millis: Millis,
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
    let waits = State::at(&places.state_dir).waits();
    let waits = waits.filter(|waited| !args.project || waited.project_dir == places.project.identity());
    let report = Report::of(waits, args.days.into(), clock::now(), &TimeZone::system());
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
        let mut lengths: Vec<_> = waits.iter().map(|waited| waited.millis).collect();
        lengths.sort_unstable();
        let at = |index: usize| lengths.get(index).copied().unwrap_or(0);
        Self {
            name,
            waits: waits.len(),
            millis: lengths.iter().fold(0, |sum, length| sum.saturating_add(*length)),
            median_millis: at(waits.len() / 2).midpoint(at(waits.len().saturating_sub(1) / 2)),
            denied: waits.iter().filter(|waited| waited.approved == Some(false)).count(),
        }
    }

    fn cells(&self, longest: Millis) -> Vec<String> {
        let cells = (u128::from(self.millis) * BAR_CELLS).div_ceil(longest.max(1).into());
        let label = format!("  {}", cut(&one_line(&self.name), Limit::Chars(LABEL_CHARS)));
        if self.waits == 0 {
            return vec![ui::faint(&label)];
        }
        let denied = if self.denied == 0 { String::new() } else { format!("{} denied", self.denied) };
        let detail = [
            &counting(self.waits, "wait"),
            &format!("median {}", clock::length(self.median_millis)),
            &denied,
        ];
        let bar = ui::notable(&"█".repeat(cells as usize));
        vec![label, bar, clock::length(self.millis), ui::faint(&join(detail.map(String::as_str), ", "))]
    }
}

impl Report {
    /// A wait counts for the day on which it began.
    fn of(waits: impl Iterator<Item = Waited>, days: usize, now: Millis, zone: &TimeZone) -> Self {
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
            ui::strong(&clock::length(self.total.millis)),
            counting(self.days.len(), "day"),
            counting(self.total.waits, "wait"),
        ));
        shorten_projects(&mut self.projects);
        let sections = [
            ("By day", &self.days),
            ("By project", &self.projects),
            ("By kind", &self.kinds),
            ("Costliest prompts", &self.prompts),
        ];
        let mut table = Vec::new();
        for (heading, rows) in sections.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let longest = rows.iter().map(|row| row.millis).max().unwrap_or(0);
            table.extend([Vec::new(), vec![ui::strong(heading)]]);
            table.extend(rows.iter().map(|row| row.cells(longest)));
        }
        ui::table(&table);
        if !self.prompts.is_empty() {
            ui::say("\n`hookhail allow` proposes rules for the prompts that you always approve.");
        }
    }
}

/// The longest first.
fn grouped<'a>(waits: &[&'a Waited], mut name: impl FnMut(&'a Waited) -> String) -> Vec<Row> {
    let mut groups: BTreeMap<String, Vec<&Waited>> = BTreeMap::new();
    waits.iter().for_each(|waited| groups.entry(name(waited)).or_default().push(waited));
    let mut rows: Vec<_> = groups.into_iter().map(|(name, waits)| Row::of(name, &waits)).collect();
    rows.sort_by_key(|row| Reverse(row.millis));
    rows
}

fn prompt_name(waited: &Waited) -> String {
    let usual = (waited.tool == "Bash").then(|| rules::usual_name(&waited.target)).flatten();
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
