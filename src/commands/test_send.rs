//! `test-send`: a sample through the hook's own config, wording and channels, at once.

use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use hookhail_channels::{Alert, Http, Kind, Origin, Reach};
use hookhail_config::{
    AlertWord, Approvals, Channels, Circumstances, Config, Environment, Matcher, Occurrence, On, Places,
    Sessions, Skip, TrustItem, events,
};
use serde::Serialize;
use serde_json::json;

use super::send::chosen;
use crate::actions::approval;
use crate::alerts::{Notice, Planned, Planner, approval_hint, describe, new_id};
use crate::claude::{self, Event, Mode};
use crate::courier::Context;
use crate::state::{Entry, Outcome, Record, State};
use crate::{clock, hook, ui};

const SAMPLE: &str = "This is a test. Alerts from Claude Code will arrive like this.";

#[derive(Default, clap::Args)]
pub struct Args {
    /// The channels to try [default: every channel]
    pub channels: Vec<String>,
    /// Send this event's alert and follow the routes, such as permission or PostToolUse:Bash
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
    /// For `setup`: only the user's own files count, so that no test reaches a team's channel.
    #[arg(skip)]
    own_only: bool,
}

impl Args {
    pub fn own_only(channels: Vec<String>) -> Self {
        Self { channels, own_only: true, ..Self::default() }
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
    let places = Places::find(env);
    let (state, now) = (State::at(&places.state_dir), clock::now());
    let config = if args.own_only { Config::load_own(places) } else { Config::load(places) };
    if !args.json && !args.dry_run && ui::can_ask() {
        approval::ask_for_each(&config, &state, env)?;
    }
    let for_hooks = config.channels(env, &state.approvals());
    let on_trial: Vec<_> = for_hooks.pending().filter(|item| may_be_tried(item)).collect();
    let channels = config.channels(env, &with_approved(state.approvals(), &on_trial));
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
    let mut plans = plans(&planner, occurrence, &args.channels, env)?;
    // Whoever reads a destination that is not approved learns nothing of the project or the machine.
    let anonymous = Alert { title: notice.what.clone(), origin: Origin::default(), ..alert.clone() };
    let mut tried = Vec::new();
    for (name, plan) in &mut plans {
        if let (Ok(planned), Some(item)) = (plan, on_trial.iter().find(|item| item.name == *name)) {
            planned.delivery.alert = anonymous.clone();
            tried.push(&item.key);
        }
    }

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
    let is_named = |name: &str| args.channels.iter().any(|named| named.eq_ignore_ascii_case(name));
    let is_concerned = |item: &&TrustItem| args.channels.is_empty() || is_named(&item.name);
    let mut notes: Vec<_> =
        channels.problems.iter().chain(&channels.placeholders).map(ToString::to_string).collect();
    for item in for_hooks.pending().filter(is_concerned) {
        notes.push(match item.destination() {
            Some(channel) if tried.contains(&&item.key) && !args.dry_run => format!(
                "only this sample, which names no project, branch or host, went to `{}` (from {}): \
                 run `hookhail trust` to let your alerts go there too.",
                item.name,
                channel.source(),
            ),
            _ => approval_hint(item, &for_hooks),
        });
    }
    let lacks_approval = channels.pending().filter(is_concerned).any(|item| item.destination().is_some());
    let has_remote = channels.slots.iter().any(|slot| slot.reach() == Some(Reach::Remote));
    let has_problem = !channels.problems.is_empty() || (!channels.placeholders.is_empty() && !has_remote);
    let succeeded = !trials.iter().any(|trial| trial.entry.outcome.is_failure())
        && !lacks_approval
        && (!has_problem || !args.channels.is_empty());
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

/// So that a first try works before any approval. A value that stands there literally holds no other secret.
fn may_be_tried(item: &TrustItem) -> bool {
    item.destination().is_some_and(|channel| channel.is_literal)
}

fn with_approved(mut approvals: Approvals, items: &[&TrustItem]) -> Approvals {
    for item in items {
        approvals.approve(item);
    }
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
        [On::Word(AlertWord::Permission | AlertWord::Danger)] => ("PermissionRequest", ""),
        [On::Word(AlertWord::Question)] => ("PermissionRequest", "AskUserQuestion"),
        [On::Word(AlertWord::Plan)] => ("PermissionRequest", "ExitPlanMode"),
        [On::Word(AlertWord::Input)] => ("Elicitation", ""),
        [On::Word(AlertWord::Failed)] => ("StopFailure", ""),
        [On::Word(AlertWord::Done)] => ("Stop", ""),
        [On::Word(AlertWord::Waiting)] => ("Notification", "idle_prompt"),
        [On::Word(AlertWord::Subagent)] => ("SubagentStop", ""),
        _ => bail!("--event takes one name, such as done, permission or PostToolUse:Bash"),
    };
    let Some((event, field)) = events::find(event) else {
        let notice = Notice { body: text.into(), ..Notice::of(Kind::Blocked) }.cleaned(&channels.masker, 500);
        return Ok((
            notice,
            Occurrence { names: vec![(event, subject.into())], word: None, by_default: true },
        ));
    };
    let usual = match field {
        "notification_type" => "permission_prompt",
        "tool_name" => "Bash",
        "agent_type" => "general-purpose",
        _ => "sample",
    };
    let command =
        if matches!(entries[..], [On::Word(AlertWord::Danger)]) { "git push --force" } else { "echo sample" };
    let payload = json!({
        "hook_event_name": event, "message": text, "last_assistant_message": text,
        "tool_input": { "command": command, "description": text, "plan": text, "questions": [{ "question": text }] },
        field: if subject.is_empty() { usual } else { subject },
    })
    .to_string();
    let event =
        Event::parse(&payload).ok().flatten().ok_or_else(|| anyhow!("there is no sample of {name}"))?;
    let signal = event.signal(Mode::ByHand);
    let notice = describe(&event, &signal, &channels.masker);
    let occurrence = notice.named(event.occurrence(&signal));
    Ok((notice, occurrence))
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
    let slots = chosen(channels, named, env)?;
    let Some(occurrence) = occurrence else {
        let mut plans = Vec::new();
        for slot in slots {
            let plan = channels.pick(slot).map(|pick| planner.plan(pick));
            plans.push((slot.name.clone(), plan.map_err(|skip| (Outcome::Rejected, skip.to_string()))));
        }
        return Ok(plans);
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
    let verdicts = verdicts
        .filter(|verdict| named.is_empty() || slots.iter().any(|slot| slot.name == verdict.slot.name));
    Ok(verdicts
        .map(|verdict| {
            (verdict.slot.name.clone(), verdict.outcome.map(|pick| planner.plan(pick)).map_err(outcome))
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
