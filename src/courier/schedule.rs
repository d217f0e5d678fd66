//! What a delivery should do now: hold, send, withdraw or end. These are pure functions of `now`.

use std::time::Duration;

use hookhail_channels::{Alert, Kind, Urgency};

use crate::model::time::{DAY, HOUR, MINUTE, format_length, minutes};
use crate::model::{
    Activity, ClosedBy, Delivery, Ending, Hold, Instruction, Job, Notice, Presence, Purpose, Reason, Role,
    Session, Stage, Timestamp, Wait, WaitState, title,
};

/// How long a dialog may take to show in the agent's status. Another hook may answer it unseen.
const DIALOG_SHOWS_WITHIN: Duration = Duration::from_millis(600);
/// How long the status may go on saying `Busy` after the real end of a turn.
const TURN_SETTLES_WITHIN: Duration = Duration::from_secs(2);
/// The session closes a dialog that its host has answered unseen before this is over.
const HOST_SETTLES_WITHIN: Duration = Duration::from_secs(3);
const STILL_WORKING_AFTER: Duration = minutes(10);
const LONGEST_GRACE: Duration = minutes(5);
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(3);
const WATCH_FOR: Duration = DAY;
const CLICKABLE_FOR: Duration = HOUR;
/// How long a late answer is still heard, and refused aloud. Listening costs little where the service pushes.
const LINGER_FOR: Duration = MINUTE;
const LINGER_FOR_TEXT: Duration = HOUR;
const LINGER_FOR_POLLED_TEXT: Duration = minutes(2);
const LATE_AFTER: Duration = Duration::from_secs(90);

/// A delivery, and all else that the decision depends on.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub delivery: &'a Delivery,
    pub job: &'a Job,
    pub session: Option<&'a Session>,
    pub activity: Option<Activity>,
    pub presence: Presence,
    pub is_muted: bool,
    pub is_quiet_hours: bool,
    /// The user has taken back their approval of the destination since the alert was raised.
    pub is_revoked: bool,
    pub now: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Look again in a moment: the agent's status is about to tell.
    Settle,
    Hold(Hold),
    Send,
    Cancel(Reason),
    /// Sent, and something may still happen to it.
    Watch,
    /// The text says what became of the wait.
    Withdraw(String),
    Finish,
}

impl<'a> Situation<'a> {
    pub fn step(&self) -> Step {
        match self.delivery.stage {
            Stage::Unsent => match self.why_needless() {
                Some(reason) => Step::Cancel(reason),
                None => self.hold_or_send(),
            },
            _ if self.is_revoked => Step::Finish,
            Stage::Sent { at, .. } => self.after_sending(at),
            Stage::Lingering { since } if self.lingers(since) => Step::Watch,
            Stage::Lingering { .. } | Stage::Finished { .. } => Step::Finish,
        }
    }

    /// Why nobody needs this alert any more. Doubt never drops one.
    fn why_needless(&self) -> Option<Reason> {
        let Delivery { timing, alert, purpose, kept_by, .. } = self.delivery;
        if self.is_revoked {
            return Some(Reason::Revoked);
        }
        if *purpose == Purpose::Announcement {
            return None;
        }
        // It was due at once, so only the courier's start or a failure has made it late.
        let was_due = timing.grace.is_zero() && timing.after.is_zero() && kept_by.is_none();
        if let WaitState::Closed(closed) = self.wait_state() {
            return match closed.by {
                ClosedBy::Answered | ClosedBy::AnsweredRemotely => Some(Reason::AnsweredFirst),
                ClosedBy::Followed if was_due && *purpose == Purpose::First => None,
                ClosedBy::Replaced | ClosedBy::Followed => Some(Reason::Superseded),
                ClosedBy::SessionEnded
                    if was_due && !alert.kind.is_dialog() && self.job.role != Role::Attended =>
                {
                    None
                }
                ClosedBy::SessionEnded => Some(Reason::SessionEnded),
            };
        }
        if *purpose == Purpose::Reminder && !(self.is_live() && self.open_wait().is_some()) {
            return Some(Reason::SessionEnded);
        }
        // These open no wait, so nothing answers them but the user's return.
        let only_informs = self.job.wait.is_none() && matches!(alert.kind, Kind::Subagent | Kind::Waiting);
        let user_came_back =
            self.session.is_some_and(|session| session.attended_at > self.delivery.raised_at());
        (only_informs && user_came_back && !was_due).then_some(Reason::SeenAtTheDesk)
    }

    fn hold_or_send(&self) -> Step {
        let delivery = self.delivery;
        if delivery.purpose == Purpose::First
            && self.is_still_working()
            && !self.has_waited(STILL_WORKING_AFTER)
        {
            let may_settle = self.activity.is_some() && !self.has_waited(TURN_SETTLES_WITHIN);
            return if may_settle { Step::Settle } else { Step::Hold(Hold::Working) };
        }
        let can_be_silent = delivery.target.spec().is_some_and(|spec| spec.can_be_silent);
        let must_ring = matches!(delivery.purpose, Purpose::CatchUp | Purpose::Reminder);
        if self.may_be_answered_unseen() {
            Step::Settle
        } else if !self.has_waited(delivery.timing.after) {
            Step::Hold(Hold::After)
        } else if self.is_muted {
            Step::Hold(Hold::Muted)
        } else if self.is_quiet_hours && (must_ring || !can_be_silent) {
            Step::Hold(Hold::Quiet)
        } else if delivery.retry.is_none() && delivery.kept_by.is_none() && self.user_may_answer() {
            Step::Hold(Hold::Grace)
        } else if delivery.watched_at.is_some_and(|at| !at.is_older_than(LOOK_AGAIN_AFTER, self.now)) {
            Step::Hold(Hold::Watching)
        } else {
            Step::Send
        }
    }

    /// Whether another hook, or the session's host, may yet answer the request before any person sees it.
    fn may_be_answered_unseen(&self) -> bool {
        let (Some(session), Some(wait), Some(_)) = (self.session, self.open_wait(), self.activity) else {
            return false;
        };
        if !wait.is_dialog() || wait.was_repeated {
            return false;
        }
        match (session.runtime.is_hosted, wait.was_shown()) {
            (true, false) => !self.has_waited(HOST_SETTLES_WITHIN),
            (true, true) | (false, false) => !self.has_waited(DIALOG_SHOWS_WITHIN),
            (false, true) => false,
        }
    }

    fn user_may_answer(&self) -> bool {
        let Delivery { timing, alert, .. } = self.delivery;
        // Nobody can answer a session that has ended. A terminal may just have been closed on a "done",
        // but a host may take its whole machine with it.
        if self.session.is_some_and(|session| {
            session.ended.is_some() && (alert.kind != Kind::Done || session.runtime.is_hosted)
        }) {
            return false;
        }
        self.presence.may_answer(self.delivery.raised_at(), timing.grace, timing.away_after, self.now)
            && !self.has_waited(LONGEST_GRACE.max(timing.grace))
    }

    fn after_sending(&self, sent_at: Timestamp) -> Step {
        let Delivery { alert, target, clickable, .. } = self.delivery;
        let only_informs = alert.urgency < Urgency::High && !alert.can_be_answered();
        let withdraws = self.job.wait.is_some() && target.destination.withdraws(only_informs);
        let age = self.now.since(sent_at);
        let is_wanted = (withdraws && age < WATCH_FOR) || (*clickable && age < CLICKABLE_FOR);
        match self.wait_state() {
            WaitState::Closed(closed) if withdraws => Step::Withdraw(self.outcome(closed.by).into()),
            // An alert that invites a reply must say when none can be taken any more.
            WaitState::Open(_)
                if withdraws
                    && ((alert.kind.is_dialog() && self.has_vanished())
                        || (alert.takes_reply && !self.is_live())) =>
            {
                Step::Withdraw(self.outcome(ClosedBy::SessionEnded).into())
            }
            WaitState::Open(_) if is_wanted && self.is_live() && self.job.role.has_person_nearby() => {
                Step::Watch
            }
            _ => Step::Finish,
        }
    }

    fn outcome(&self, closed_by: ClosedBy) -> &str {
        match closed_by {
            ClosedBy::Answered => "Answered at the desk",
            ClosedBy::AnsweredRemotely => {
                let wait = self.session.zip(self.job.wait).and_then(|(session, wait)| session.wait(wait));
                wait.and_then(Wait::outcome).unwrap_or("Answered")
            }
            ClosedBy::Replaced | ClosedBy::Followed => "The session went on",
            ClosedBy::SessionEnded => "The session ended",
        }
    }

    /// Whether an alert that has been withdrawn may still be answered, or is worth refusing an answer to.
    fn lingers(&self, since: Timestamp) -> bool {
        let Delivery { alert, target, .. } = self.delivery;
        let is_busy_with_reply =
            self.session.is_some_and(|session| session.instructions.iter().any(Instruction::is_pending));
        if !alert.takes_reply {
            return self.is_live() && (is_busy_with_reply || !since.is_older_than(LINGER_FOR, self.now));
        }
        // While the turn after it runs, a reply to it is queued, and can stop that turn.
        let is_latest = self
            .session
            .is_some_and(|session| session.has_moved_on(self.delivery.raised_at(), self.now).is_none());
        let linger_for =
            if target.destination.is_polled() { LINGER_FOR_POLLED_TEXT } else { LINGER_FOR_TEXT };
        !since.is_older_than(if is_latest || is_busy_with_reply { WATCH_FOR } else { linger_for }, self.now)
    }

    /// The alert as it should read now, which time and the session may have changed.
    pub fn current_alert(&self) -> Alert {
        let mut alert = Alert { quiet: self.is_quiet_hours, ..self.delivery.next_message().clone() };
        if self.has_vanished() && self.open_wait().is_some_and(|wait| wait.is_dialog() || wait.goes_on()) {
            let notice = Notice::ended_unexpectedly();
            alert.kind = notice.kind;
            alert.title = title(&notice.what, &alert.origin);
            alert = alert.unanswerable();
        } else if alert.kind == Kind::Done && !alert.asks && self.is_still_working() {
            alert.title = title("Replied, still working", &alert.origin);
        }
        if self.delivery.purpose == Purpose::Reminder {
            alert.title = format!("Reminder: {}", alert.title);
            alert.notes.insert(
                0,
                format!("waiting for {}", format_length(self.now.since(self.delivery.raised_at()))),
            );
        }
        alert.thread =
            self.session.and_then(|session| session.threads.get(&self.delivery.target.id).cloned());
        alert
    }

    /// Whether the alert must say when it was raised. A reminder says how long ago instead.
    pub fn is_late(&self) -> bool {
        self.delivery.purpose != Purpose::Reminder && self.now.since(self.delivery.raised_at()) > LATE_AFTER
    }

    /// Whether a live session cannot go on until someone acts on this alert.
    pub fn is_blocked(&self) -> bool {
        self.is_live() && self.open_wait().is_some_and(Wait::is_dialog)
    }

    fn has_waited(&self, length: Duration) -> bool {
        self.delivery.raised_at().is_older_than(length, self.now)
    }

    fn wait_state(&self) -> WaitState<'a> {
        match (self.session, self.job.wait) {
            (Some(session), Some(wait)) => session.state_of(wait),
            _ => WaitState::Unknown,
        }
    }

    fn open_wait(&self) -> Option<&'a Wait> {
        if let WaitState::Open(wait) = self.wait_state() { Some(wait) } else { None }
    }

    fn has_vanished(&self) -> bool {
        self.session.is_some_and(|session| session.ended == Some(Ending::Vanished))
    }

    fn is_live(&self) -> bool {
        self.session.is_some_and(|session| session.is_live(self.now))
    }

    fn is_still_working(&self) -> bool {
        let (Some(session), Some(wait)) = (self.session, self.open_wait()) else { return false };
        let may_go_on = wait.notice.kind == Kind::Done || wait.is_unconfirmed_failure();
        may_go_on && !session.is_idle_after(wait, self.activity)
    }
}
