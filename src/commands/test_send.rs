//! `test-send`: a sample through the hook's own config, wording and channels, at once.

use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use hookhail_channels::{Alert, Http, Kind, Reach};
use hookhail_config::{
    Approvals, Channels, Circumstances, Environment, Matcher, Occurrence, On, Pick, Sessions, Skip, events,
};
use serde::Serialize;
use serde_json::json;

use super::send::{chosen, unusable};
use crate::alerts::{Notice, Planned, Planner, describe, new_id};
use crate::claude::{self, Event, Mode};
use crate::courier::Context;
use crate::state::{Entry, Outcome, Record, State};
use crate::{clock, hook, ui};

const SAMPLE: &str = "This is a test. Alerts from Claude Code will arrive like this.";

#[derive(Default, clap::Args)]
pub struct Args {
    /// The channels to try [default: every channel]
    pub channels: Vec<String>,
    /// Send this event's alert and follow the routes, such as permission_prompt or PostToolUse:Bash
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// The sample's text
    #[arg(long, value_name = "TEXT")]
    message: Option<String>,
    /// Show where it would go, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    /// For `setup`, which sees to approval itself: what is not approved is neither offered nor tried.
    #[arg(skip)]
    approved_only: bool,
}

impl Args {
    pub fn approved_only(channels: Vec<String>) -> Self {
        Self { channels, approved_only: true, ..Self::default() }
    }
}

#[derive(Serialize)]
struct Trial {
    #[serde(flatten)]
    entry: Entry,
    address: String,
    millis: Option<u128>,
    /// As this channel gets it.
    title: String,
    text: String,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let ((config, state), now) = (super::load(env), clock::now());
    if !args.json && !args.dry_run && !args.approved_only {
        super::trust::offer(&config, &state, env)?;
    }
    let for_hooks = config.channels(env, &state.approvals());
    let approvals = if args.approved_only {
        state.approvals()
    } else {
        with_literal_names(&for_hooks, state.approvals())
    };
    let channels = config.channels(env, &approvals);
    let text = args.message.as_deref().unwrap_or(SAMPLE);
    let (notice, occurrence) = match &args.event {
        Some(name) => sample(name, text, &channels).map(|(notice, occurrence)| (notice, Some(occurrence)))?,
        None => (
            Notice { what: "Test".into(), body: text.into(), ..Notice::of(Kind::Message) }
                .cleaned(&channels.masker, 2000),
            None,
        ),
    };
    let notice = if config.hides_content() { notice.without_content() } else { notice };
    let alert = notice.alert(&hook::origin(&channels, None, "", ""), !config.hides_content());
    let alert = Alert { id: new_id(now), event: "test-send".into(), raised_at: now, ..alert };
    let planner = Planner { channels: &channels, notice: &notice, alert: &alert, mode: Mode::ByHand };
    let plans = plans(&planner, occurrence, &args.channels, env)?;

    let trials = if args.dry_run {
        plans.iter().map(|(name, plan)| Trial::of(name, plan, Outcome::Queued, String::new(), None)).collect()
    } else {
        let http = Http::default();
        let sending =
            futures_util::future::join_all(plans.iter().map(|(name, plan)| attempt(name, plan, &http)));
        let trials = ui::with_progress("Sending", || super::block_on(sending))?;
        remember(&state, &alert, &plans, &trials, env);
        trials
    };
    let is_concerned = |name: &str| {
        let is_named = args.channels.iter().any(|named| named.eq_ignore_ascii_case(name));
        !args.approved_only && (args.channels.is_empty() || is_named)
    };
    let hints =
        for_hooks.unapproved.iter().filter(|channel| is_concerned(&channel.name)).map(hook::approval_hint);
    let notes: Vec<_> = channels.problems.iter().map(ToString::to_string).chain(hints).collect();
    let succeeded = !trials.iter().any(|trial| trial.entry.outcome.is_failure())
        && !channels.unapproved.iter().any(|channel| is_concerned(&channel.name))
        && (channels.problems.is_empty() || !args.channels.is_empty());
    if args.json {
        ui::json(
            &json!({ "ok": succeeded, "dry_run": args.dry_run, "channels": trials, "problems": notes }),
        )?;
    } else {
        print(&trials, &plans, args.dry_run);
        notes.iter().for_each(|note| ui::error(note));
        if state.mute().covers(config.places.project.identity(), now) {
            ui::error("alerts from hooks are muted. Run `hookhail unmute`.");
        }
    }
    Ok(succeeded)
}

/// So that a first try works: a value that stands there literally holds no other secret, and the sample
/// holds nothing of the user's.
fn with_literal_names(channels: &Channels, mut approvals: Approvals) -> Approvals {
    channels
        .unapproved
        .iter()
        .filter(|channel| channel.is_literal)
        .for_each(|channel| approvals.approve(channel.id()));
    approvals
}

/// Makes up the payload that Claude Code would send, and reads it as the hook does.
pub(super) fn sample(name: &str, text: &str, channels: &Channels) -> Result<(Notice, Occurrence)> {
    let entries = On::parse(name).map_err(|(cause, cure)| anyhow!("--event {cause}. {cure}"))?;
    let (event, subject) = match &entries[..] {
        [On::Event { event, matcher: Matcher::Exact(words) }] if words.len() == 1 => {
            (*event, words[0].as_str())
        }
        [On::Event { event, matcher: Matcher::Any }] => (*event, ""),
        _ => bail!("--event takes one name, such as Stop, permission_prompt or PostToolUse:Bash"),
    };
    let Some((event, field)) = events::find(event) else {
        let notice = Notice { body: text.into(), ..Notice::of(Kind::Blocked) }.cleaned(&channels.masker, 500);
        return Ok((notice, Occurrence { names: vec![(event, subject.into())], by_default: true }));
    };
    let usual = match field {
        "notification_type" => "permission_prompt",
        "tool_name" => "Bash",
        "agent_type" => "general-purpose",
        _ => "sample",
    };
    let payload = json!({
        "hook_event_name": event, "message": text, "last_assistant_message": text,
        "tool_input": { "command": "echo sample", "description": text },
        field: if subject.is_empty() { usual } else { subject },
    })
    .to_string();
    let event =
        Event::parse(&payload).ok().flatten().ok_or_else(|| anyhow!("there is no sample of {name}"))?;
    let signal = event.signal(Mode::ByHand);
    Ok((describe(&event, &signal, &channels.masker), event.occurrence(&signal)))
}

/// A channel's share, or what became of it instead.
type Plan<'a> = Result<Planned<'a>, (Outcome, String)>;

fn plans<'a>(
    planner: &Planner<'a>,
    occurrence: Option<Occurrence>,
    named: &[String],
    env: &Environment,
) -> Result<Vec<(String, Plan<'a>)>> {
    let channels = planner.channels;
    let names = chosen(channels, named, env)?;
    let Some(occurrence) = occurrence else {
        let plan = |name: &str| match channels.slot(name).and_then(|slot| slot.ready()) {
            Some(channel) => Ok(planner.plan(Pick { channel, route: None })),
            None => Err((Outcome::Rejected, unusable(channels, name))),
        };
        return Ok(names.into_iter().map(|name| (name.clone(), plan(&name))).collect());
    };
    let circumstances = Circumstances {
        sessions: Sessions::Interactive,
        turn_millis: None,
        has_desktop: claude::has_desktop(env),
        desktop_failing: false,
    };
    let outcome = |skip: Skip| {
        (
            if matches!(skip, Skip::Broken | Skip::Unapproved) {
                Outcome::Rejected
            } else {
                Outcome::Skipped
            },
            skip.to_string(),
        )
    };
    let verdicts = channels.route(&occurrence, circumstances).into_iter();
    let verdicts =
        verdicts.filter(|verdict| named.is_empty() || names.iter().any(|name| name == verdict.channel));
    Ok(verdicts
        .map(|verdict| {
            (verdict.channel.into(), verdict.outcome.map(|pick| planner.plan(pick)).map_err(outcome))
        })
        .collect())
}

async fn attempt(name: &str, plan: &Plan<'_>, http: &Http) -> Trial {
    let (start, Ok(planned)) = (Instant::now(), plan) else {
        return Trial::of(name, plan, Outcome::Skipped, String::new(), None);
    };
    let (outcome, reason) = match planned.channel.connection.send(&planned.delivery.alert, http).await {
        Ok(_) if matches!(planned.reach(), Reach::Terminal | Reach::Audit) => {
            (Outcome::Written, String::new())
        }
        Ok(_) => (Outcome::Delivered, String::new()),
        Err(failure) => (Outcome::Rejected, planned.delivery.target.explain(&failure)),
    };
    Trial::of(name, plan, outcome, reason, Some(start.elapsed().as_millis()))
}

impl Trial {
    /// `outcome` and `reason` count only if the channel had a share.
    fn of(name: &str, plan: &Plan, outcome: Outcome, reason: String, millis: Option<u128>) -> Self {
        let planned = plan.as_ref().ok();
        let (outcome, reason) = plan.as_ref().err().cloned().unwrap_or((outcome, reason));
        let alert = planned.map(|planned| &planned.delivery.alert);
        Self {
            entry: Entry::new(name, outcome, reason),
            address: planned.map(|planned| planned.channel.address()).unwrap_or_default(),
            millis,
            title: alert.map(|alert| alert.title.clone()).unwrap_or_default(),
            text: alert.map(Alert::text).unwrap_or_default(),
        }
    }
}

/// A channel that works again should no longer be called failing.
fn remember(state: &State, alert: &Alert, plans: &[(String, Plan)], trials: &[Trial], env: &Environment) {
    state.record(&Record::of(
        alert,
        trials.iter().map(|trial| trial.entry.clone()).collect(),
        alert.raised_at,
    ));
    let context = Context::of(env);
    for ((_, plan), _) in plans.iter().zip(trials).filter(|(_, trial)| !trial.entry.outcome.is_failure()) {
        if let Ok(planned) = plan {
            let _ = state.edit_failures(|failures| {
                failures.recover(&context.failure_key(&planned.delivery.target.id))
            });
        }
    }
}

fn print(trials: &[Trial], plans: &[(String, Plan)], dry_run: bool) {
    let planned = plans.iter().filter_map(|(_, plan)| plan.as_ref().ok());
    if let Some(shown) = planned.into_iter().find(|planned| dry_run || planned.reach() == Reach::Terminal) {
        ui::say(hook::plain_text(&shown.delivery.alert));
    }
    let row = |Trial { entry, address, millis, .. }: &Trial| {
        let outcome = match entry.outcome {
            Outcome::Queued => ui::good("would send"),
            Outcome::Rejected => ui::bad("failed"),
            outcome => super::painted(outcome),
        };
        let time = millis.map(|millis| format!("{millis} ms")).unwrap_or_default();
        let remark = if entry.reason.is_empty() { ui::faint(address) } else { entry.reason.clone() };
        vec![ui::strong(&entry.channel), outcome, time, remark]
    };
    ui::table(&trials.iter().map(row).collect::<Vec<_>>());
}
