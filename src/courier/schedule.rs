//! What a delivery should do now: hold, send, withdraw or end. These are pure functions of `now`.

use hookhail_channels::{Alert, Kind, Urgency};

use super::{Delivery, Hold, Job, Role, Stage};
use crate::alerts::{Notice, title};
use crate::claude::{Activity, Mode};
use crate::clock::{self, DAY, HOUR, MINUTE, Millis, SECOND, passed};
use crate::session::{Closer, Ending, Session, Standing, Wait};

/// How long a dialog may take to show in the status file. Another hook may answer it unseen.
const DIALOG_SHOWS_WITHIN: Millis = 600;
/// How long the status file may go on saying `busy` after a Stop that really ends the turn.
const STOP_SETTLES_WITHIN: Millis = 2 * SECOND;
const STILL_WORKING_AFTER: Millis = 10 * MINUTE;
const LONGEST_GRACE: Millis = 5 * MINUTE;
const LOOK_AGAIN_AFTER: Millis = 3 * SECOND;
const WATCH_FOR: Millis = DAY;
const LINGER_FOR: Millis = MINUTE;
const LATE_AFTER: Millis = 90 * SECOND;

/// All that the decision depends on, besides the delivery.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub job: &'a Job,
    pub session: Option<&'a Session>,
    pub activity: Option<Activity>,
    pub sign_of_life: Option<Millis>,
    pub muted: bool,
    /// The user has taken back their approval of the destination since the alert was raised.
    pub revoked: bool,
    /// Local time, where the delivery has quiet hours.
    pub minute_of_day: u16,
    pub now: Millis,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Look again in a moment: the status file is about to tell.
    Settle,
    Hold(Hold),
    Send,
    Cancel(&'static str),
    /// Sent, and something may still happen to it.
    Watch,
    Withdraw(&'static str),
    Finish,
}

impl<'a> Situation<'a> {
    fn standing(&self) -> Standing<'a> {
        self.session.zip(self.job.wait).map_or(Standing::Unknown, |(session, wait)| session.standing(wait))
    }

    fn open_wait(&self) -> Option<&'a Wait> {
        if let Standing::Open(wait) = self.standing() { Some(wait) } else { None }
    }

    fn is_live(&self) -> bool {
        self.session.is_some_and(|session| session.is_live(self.now))
    }

    /// Whether a live session cannot go on until someone acts on this alert.
    pub fn is_blocked(&self) -> bool {
        self.is_live() && self.open_wait().is_some_and(|wait| wait.is_dialog())
    }

    fn is_still_working(&self) -> bool {
        let done = self.open_wait().filter(|wait| wait.notice.kind == Kind::Done);
        self.session.zip(done).is_some_and(|(session, wait)| !session.is_idle_after(wait, self.activity))
    }

    fn is_quiet(&self, delivery: &Delivery) -> bool {
        delivery.timing.quiet_hours.is_some_and(|hours| hours.contains(self.minute_of_day))
    }

    pub fn step(&self, delivery: &Delivery) -> Step {
        match delivery.stage {
            Stage::Unsent if self.revoked => Step::Cancel("you revoked this destination"),
            _ if self.revoked => Step::Finish,
            Stage::Unsent => {
                self.needless(delivery).map_or_else(|| self.hold_or_send(delivery), Step::Cancel)
            }
            Stage::Sent { at, .. } => self.after_sending(delivery, at),
            Stage::Lingering { since } if self.is_live() && !passed(since, LINGER_FOR, self.now) => {
                Step::Watch
            }
            Stage::Lingering { .. } | Stage::Finished { .. } => Step::Finish,
        }
    }

    /// Why nobody needs this alert any more. Doubt never drops one.
    fn needless(&self, delivery: &Delivery) -> Option<&'static str> {
        let is_immediate = delivery.timing.grace + delivery.timing.after == 0 && delivery.kept_by.is_none();
        let seen = |session: &Session| session.attended_at > delivery.alert.raised_at && !is_immediate;
        match self.standing() {
            _ if delivery.role == Role::Announcement => None,
            Standing::Closed(closed) => match closed.by {
                Closer::Answered | Closer::AnsweredRemotely => Some("you answered first"),
                // It was due, and only the courier's start or a failure made it late.
                Closer::Followed if is_immediate && delivery.role == Role::First => None,
                Closer::Replaced | Closer::Followed => {
                    Some("Claude went on, and a later alert takes its place")
                }
                Closer::SessionEnded
                    if is_immediate
                        && !delivery.alert.kind.is_dialog()
                        && self.job.mode != Mode::Interactive =>
                {
                    None
                }
                Closer::SessionEnded => Some("the session ended"),
            },
            _ if delivery.role == Role::Reminder && !(self.is_live() && self.open_wait().is_some()) => {
                Some("the session ended")
            }
            _ if delivery.alert.kind == Kind::Subagent && self.session.is_some_and(seen) => {
                Some("you were there first")
            }
            _ => None,
        }
    }

    fn hold_or_send(&self, delivery: &Delivery) -> Step {
        let Delivery { timing, alert, .. } = delivery;
        let waited = |span| passed(alert.raised_at, span, self.now);
        let is_unshown =
            self.open_wait().is_some_and(|wait| wait.is_dialog() && !wait.shown && !wait.notified);
        let can_be_silent = delivery.target.spec().is_some_and(|spec| spec.can_be_silent);
        let is_first = delivery.role == Role::First;
        if is_first && self.is_still_working() && !waited(STILL_WORKING_AFTER) {
            let may_settle = self.activity.is_some() && !waited(STOP_SETTLES_WITHIN);
            if may_settle { Step::Settle } else { Step::Hold(Hold::Working) }
        } else if is_unshown && self.activity.is_some() && !waited(DIALOG_SHOWS_WITHIN) {
            Step::Settle
        } else if !waited(timing.after) {
            Step::Hold(Hold::After)
        } else if self.muted {
            Step::Hold(Hold::Muted)
        } else if self.is_quiet(delivery)
            && (!can_be_silent || matches!(delivery.role, Role::CatchUp | Role::Reminder))
        {
            Step::Hold(Hold::Quiet)
        } else if delivery.retry.is_none() && delivery.kept_by.is_none() && self.user_may_answer(delivery) {
            Step::Hold(Hold::Grace)
        } else if delivery.watched_at.is_some_and(|at| !passed(at, LOOK_AGAIN_AFTER, self.now)) {
            Step::Hold(Hold::Watching)
        } else {
            Step::Send
        }
    }

    fn user_may_answer(&self, Delivery { timing, alert, .. }: &Delivery) -> bool {
        let at_the_desk = self.sign_of_life.filter(|sign| !passed(*sign, timing.away_after, self.now));
        let longest = LONGEST_GRACE.max(timing.grace);
        let is_over = self.session.is_some_and(|session| session.ended.is_some()) && alert.kind != Kind::Done;
        at_the_desk.is_some_and(|sign| !passed(sign.max(alert.raised_at), timing.grace, self.now))
            && !passed(alert.raised_at, longest, self.now)
            // Nobody can answer a session that has died.
            && !is_over
    }

    fn after_sending(&self, delivery: &Delivery, sent_at: Millis) -> Step {
        let is_urgent = delivery.alert.urgency >= Urgency::High || delivery.alert.offer.is_some();
        let withdraws = is_urgent && delivery.target.destination.withdraws();
        let age = self.now.saturating_sub(sent_at);
        let is_wanted = (withdraws && age < WATCH_FOR) || (delivery.clickable && age < HOUR);
        match self.standing() {
            Standing::Closed(closed) if withdraws => Step::Withdraw(match closed.by {
                Closer::Answered | Closer::AnsweredRemotely => "Answered",
                Closer::Replaced | Closer::Followed => "Claude went on",
                Closer::SessionEnded => "The session ended",
            }),
            Standing::Open(_) if is_wanted && self.is_live() && self.job.mode == Mode::Interactive => {
                Step::Watch
            }
            _ => Step::Finish,
        }
    }

    /// The alert as it should read now, which time and the session may have changed.
    pub fn current_alert(&self, delivery: &Delivery, time_of_day: impl FnOnce(Millis) -> String) -> Alert {
        let mut alert = Alert { quiet: self.is_quiet(delivery), ..delivery.alert.clone() };
        let vanished = self.session.is_some_and(|session| session.ended == Some(Ending::Vanished));
        if vanished && self.open_wait().is_some_and(|wait| wait.is_dialog() || wait.goes_on) {
            let notice = Notice::ended_unexpectedly();
            alert =
                Alert { kind: notice.kind, title: title(&notice.what, &alert.origin), offer: None, ..alert };
        } else if self.is_still_working() && alert.kind == Kind::Done {
            alert.title = title("Replied, still working", &alert.origin);
        }
        let age = self.now.saturating_sub(alert.raised_at);
        if delivery.role == Role::Reminder {
            alert.title = format!("Reminder: {}", alert.title);
            alert.notes.insert(0, format!("waiting for {}", clock::length(age)));
        } else if age > LATE_AFTER {
            alert.notes.insert(0, format!("at {}", time_of_day(alert.raised_at)));
        }
        alert.thread = self.session.and_then(|session| session.threads.get(&delivery.target.id).cloned());
        alert
    }
}
