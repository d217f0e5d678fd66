//! Sends a sample and waits for each channel's answer. It is routed as any alert is, but goes round the
//! outbox, so that a failure is told at once and never retried.

use std::io::IsTerminal;
use std::time::Instant;

use anyhow::{Context, Result};
use hookhail_channels::text::{Limit, cut, one_line};
use hookhail_channels::{Caveat, Http, Origin, Reach, Urgency};
use hookhail_config::{Channels, Config, Defined, Environment, Masker, On, Skip, TrustItem};
use serde::Serialize;

use super::caveats;
use super::channel_choice::chosen;
use super::sample::sample;
use crate::alerts::{self, Audience, Draft, Plan, Share, Situation};
use crate::model::{Entry, Outcome, Reason, Record};
use crate::store::Store;
use crate::{clock, focus, ui};

const SAMPLE: &str = "This is a test. Alerts from Claude Code will arrive like this.";
const SHOWN_ANSWER: Limit = Limit::Chars(200);

#[derive(Default)]
pub struct Trial {
    /// Empty for every channel.
    pub channels: Vec<String>,
    /// With one, the sample follows the routes.
    pub event: Option<On>,
    pub message: Option<String>,
    pub dry_run: bool,
    /// Also tell what may hide this screen's alerts, although they are not tried.
    pub advises_on_local: bool,
}

#[derive(Serialize)]
pub struct Report {
    pub ok: bool,
    dry_run: bool,
    channels: Vec<Attempt>,
    problems: Vec<String>,
    pub caveats: Vec<Caveat>,
    /// The terminal channel's alert, ready to be written.
    #[serde(skip)]
    sequence: String,
    /// The alert as plain text, for a dry run or in the terminal channel's place.
    #[serde(skip)]
    preview: Option<String>,
    #[serde(skip)]
    is_muted: bool,
}

#[derive(Serialize)]
struct Attempt {
    #[serde(flatten)]
    entry: Entry,
    address: String,
    millis: Option<u128>,
    /// As this channel gets it.
    title: String,
    text: String,
    /// The start of a webhook's answer, as some services report an error with the status 200.
    answer: String,
    #[serde(skip)]
    sequence: String,
}

pub fn run(trial: &Trial, config: &Config, store: &Store, env: &Environment) -> Result<Report> {
    // So that a first try works, a well-known name is tried before it is approved. A value that stands
    // there literally holds no other secret.
    let mut approvals = store.approvals();
    let for_hooks = config.channels(env, &approvals);
    let unapproved: Vec<_> =
        for_hooks.pending().filter(|item| item.destination().is_some_and(|one| one.is_literal)).collect();
    for item in &unapproved {
        approvals.approve(item);
    }
    let channels = config.channels(env, &approvals);
    let plan = plan(trial, &channels, &unapproved, env)?;

    let attempts = if trial.dry_run {
        plan.shares
            .iter()
            .map(|share| Attempt::of(share, trial, Outcome::Queued, String::new(), None))
            .collect()
    } else {
        let http = Http::default();
        let sending = futures_util::future::join_all(
            plan.shares.iter().map(|share| attempt(share, trial, &channels.masker, &http)),
        );
        let attempts = ui::with_progress("Sending", || super::block_on(sending))?;
        remember(&plan, &attempts, store, env);
        attempts
    };

    let is_concerned = |item: &&TrustItem| {
        trial.channels.is_empty() || trial.channels.iter().any(|named| named.eq_ignore_ascii_case(&item.name))
    };
    let mut problems: Vec<_> =
        channels.problems.iter().chain(&channels.placeholders).map(ToString::to_string).collect();
    for item in for_hooks.pending().filter(is_concerned) {
        let was_tried =
            |one: &Attempt| one.entry.channel == item.name && one.entry.outcome == Outcome::Delivered;
        problems.push(match item.destination() {
            Some(channel) if channel.is_literal && attempts.iter().any(was_tried) => format!(
                "only this sample, which names no project, branch or host, went to `{}` (from {}): \
                 run `hookhail trust` to let your alerts go there too.",
                item.name,
                channel.source(),
            ),
            _ => alerts::approval_hint(item, &for_hooks),
        });
    }
    let lacks_approval = channels.pending().filter(is_concerned).any(|item| item.destination().is_some());
    let has_remote = channels.slots.iter().any(|slot| slot.reach() == Some(Reach::Remote));
    let has_mistake = !channels.problems.is_empty() || (!channels.placeholders.is_empty() && !has_remote);
    let has_failure = attempts.iter().any(|attempt| attempt.entry.outcome.is_failure());
    let shown = plan.planned().find(|planned| trial.dry_run || planned.reach() == Reach::Terminal);
    let mut advised: Vec<_> = plan.planned().map(|planned| planned.channel).collect();
    if trial.advises_on_local {
        advised.extend(caveats::local_channel(&channels, env));
    }
    Ok(Report {
        caveats: caveats_of(&advised, &channels, env)?,
        sequence: attempts.iter().map(|attempt| caveats::through_tmux(&attempt.sequence, env)).collect(),
        ok: !has_failure && !lacks_approval && (!has_mistake || !trial.channels.is_empty()),
        dry_run: trial.dry_run,
        channels: attempts,
        problems,
        preview: shown.map(|planned| alerts::plain_text(&planned.delivery.alert)),
        is_muted: store.mute(clock::now()).covers(config.places.project.identity(), clock::now()),
    })
}

fn caveats_of(advised: &[&Defined], channels: &Channels, env: &Environment) -> Result<Vec<Caveat>> {
    let mut all = Vec::new();
    if advised.iter().any(|channel| channel.connection.spec.reach == Reach::Terminal) {
        all.extend(super::block_on(caveats::tmux_block(env))?.map(|block| block.caveat));
    }
    for caveat in advised.iter().flat_map(|channel| caveats::of(channel, channels, env)) {
        if !all.contains(&caveat) {
            all.push(caveat);
        }
    }
    Ok(all)
}

fn plan<'a>(
    trial: &Trial,
    channels: &'a Channels,
    unapproved: &[&TrustItem],
    env: &Environment,
) -> Result<Plan<'a>> {
    let text = trial.message.as_deref().unwrap_or(SAMPLE);
    let slots = chosen(channels, &trial.channels, env)?;
    let (notice, audience) = match &trial.event {
        Some(on) => {
            let (notice, occurrence) =
                sample(on, text, &channels.masker).with_context(|| format!("there is no sample of {on}"))?;
            (notice, Audience::Routed(occurrence))
        }
        None => (
            alerts::describe_message("Test", text, Urgency::Normal, &channels.masker),
            Audience::Chosen(slots.clone()),
        ),
    };
    let now = clock::now();
    let origin = alerts::origin_of(channels, None, "", "");
    let draft = Draft { id: alerts::new_alert_id(now), event: "test-send", notice, origin, raised_at: now };
    let situation = Situation { has_desktop: focus::has_desktop(env), ..Situation::default() };
    let mut plan = alerts::route(&draft, audience, &situation, channels);
    if !trial.channels.is_empty() {
        plan.shares.retain(|share| slots.iter().any(|slot| slot.name == share.channel));
    } else if focus::prefers_terminal(env) {
        alerts::prefer_terminal(&mut plan, &situation, channels);
    }
    // Whoever reads a destination that is not approved learns nothing of the project or the machine.
    let anonymous = Draft { origin: Origin::default(), ..draft };
    for Share { channel, outcome } in &mut plan.shares {
        if let Ok(planned) = outcome
            && unapproved.iter().any(|item| item.name == *channel)
        {
            planned.delivery.alert = anonymous.alert(None, false);
        }
    }
    Ok(plan)
}

async fn attempt(share: &Share<'_>, trial: &Trial, masker: &Masker, http: &Http) -> Attempt {
    let Ok(planned) = &share.outcome else {
        return Attempt::of(share, trial, Outcome::Skipped, String::new(), None);
    };
    let start = Instant::now();
    let sent = planned.channel.connection.send(&planned.delivery.alert, http).await;
    let millis = start.elapsed().as_millis();
    let (outcome, reason) = match &sent {
        Ok(_) if matches!(planned.reach(), Reach::Terminal | Reach::Audit) => {
            (Outcome::Written, String::new())
        }
        Ok(_) => (Outcome::Delivered, String::new()),
        Err(failure) => (Outcome::Rejected, planned.delivery.target.explain(failure)),
    };
    let receipt = sent.unwrap_or_default();
    Attempt {
        answer: cut(&one_line(&masker.mask(&receipt.answer)), SHOWN_ANSWER),
        sequence: receipt.sequence.unwrap_or_default(),
        ..Attempt::of(share, trial, outcome, reason, Some(millis))
    }
}

impl Attempt {
    /// `outcome` and `reason` count only if the channel has a share.
    fn of(share: &Share, trial: &Trial, outcome: Outcome, reason: String, millis: Option<u128>) -> Self {
        match &share.outcome {
            Ok(planned) => Self {
                entry: Entry::new(share.channel, outcome, reason),
                address: planned.channel.address(),
                millis,
                title: planned.delivery.alert.title.clone(),
                text: planned.delivery.alert.text(),
                answer: String::new(),
                sequence: String::new(),
            },
            Err(reason) => {
                // With no event, each channel was asked for, so any reason is a failure unless another served.
                let is_served = matches!(reason, Reason::Config(Skip::SameAs(_)));
                let is_fault = (trial.event.is_none() && !is_served)
                    || matches!(reason, Reason::Config(Skip::Broken | Skip::Unapproved));
                let entry = Entry::new(
                    share.channel,
                    if is_fault { Outcome::Rejected } else { Outcome::Skipped },
                    reason,
                );
                Self {
                    entry,
                    address: String::new(),
                    millis,
                    title: String::new(),
                    text: String::new(),
                    answer: String::new(),
                    sequence: String::new(),
                }
            }
        }
    }
}

/// Puts the trial into the history. A channel that works again is no longer called failing.
fn remember(plan: &Plan, attempts: &[Attempt], store: &Store, env: &Environment) {
    store.record(&Record::of(
        &plan.alert,
        attempts.iter().map(|attempt| attempt.entry.clone()).collect(),
        clock::now(),
    ));
    let context = alerts::context_of(env);
    for (share, attempt) in plan.shares.iter().zip(attempts) {
        if let Ok(planned) = &share.outcome
            && !attempt.entry.outcome.is_failure()
        {
            let key = context.failure_key(&planned.delivery.target.id);
            let _ = store.edit_failures(|failures| failures.recover(&key));
        }
    }
}

impl Report {
    pub fn print(&self) {
        if let Some(preview) = &self.preview {
            let sequence = if std::io::stdout().is_terminal() { self.sequence.as_str() } else { "" };
            ui::say(format!("{sequence}{preview}"));
        }
        let mut rows = Vec::new();
        for Attempt { entry, address, millis, .. } in &self.channels {
            let outcome = match entry.outcome {
                Outcome::Queued => ui::good("would send"),
                Outcome::Rejected => ui::bad("failed"),
                outcome => ui::outcome(outcome),
            };
            let time = millis.map(|millis| format!("{millis} ms")).unwrap_or_default();
            let remark = if entry.reason.is_empty() { ui::faint(address) } else { entry.reason.clone() };
            rows.push(vec![ui::strong(&entry.channel), outcome, time, remark]);
        }
        ui::table(&rows);
        for Attempt { entry, answer, .. } in &self.channels {
            if !answer.is_empty() {
                ui::say(format!("{} answered: {answer}", entry.channel));
            }
        }
        for Caveat { text, cure } in &self.caveats {
            ui::say(format!("{} {}.\n      {}.", ui::notable("note:"), one_line(text), one_line(cure)));
        }
        for problem in &self.problems {
            ui::error(problem);
        }
        if self.is_muted {
            ui::error("alerts from hooks are muted. Run `hookhail unmute`.");
        }
    }
}
