//! Applies the routes to one alert: each channel gets its own wording and timing, or a reason why not.

use hookhail_channels::{Alert, Kind, Reach, Urgency};
use hookhail_config::{Channels, Circumstances, Defined, Occurrence, Pick, Preferences, Route, Span};

use super::Notice;
use crate::claude::Mode;
use crate::clock::{MINUTE, SECOND};
use crate::courier::{Delivery, Target, Timing};

const AWAY_AFTER: u64 = 3 * MINUTE;
const URGENT_GRACE: u64 = 20 * SECOND;
const CALM_GRACE: u64 = MINUTE;

pub struct Planner<'a> {
    pub channels: &'a Channels<'a>,
    pub notice: &'a Notice,
    pub alert: &'a Alert,
    pub mode: Mode,
}

/// One channel's share of an alert.
pub struct Planned<'a> {
    pub channel: &'a Defined,
    pub has_route: bool,
    pub hides_content: bool,
    pub delivery: Delivery,
}

impl Planned<'_> {
    pub fn reach(&self) -> Reach {
        self.channel.connection.spec.reach
    }
}

impl<'a> Planner<'a> {
    /// Each channel's name, with its delivery or the reason why it has none.
    pub fn route(
        &self,
        occurrence: &Occurrence,
        circumstances: Circumstances,
    ) -> Vec<(&'a str, Result<Planned<'a>, String>)> {
        let verdicts = self.channels.route(occurrence, circumstances).into_iter();
        verdicts
            .map(|verdict| {
                (
                    verdict.slot.name.as_str(),
                    verdict.outcome.map(|pick| self.plan(pick)).map_err(|skip| skip.to_string()),
                )
            })
            .collect()
    }

    pub fn plan(&self, Pick { channel, route, preferences, hides_content }: Pick<'a>) -> Planned<'a> {
        let mut notice = self.notice.clone();
        let mut alert = self.alert.clone();
        // The user wrote a message's text for the alert, so it stays in.
        if hides_content && notice.kind != Kind::Message {
            notice = notice.without_content();
        }
        if hides_content {
            let Alert { id, event, raised_at, origin, .. } = alert;
            alert = Alert { id, event, raised_at, ..notice.alert(&origin, false) };
        }
        if let Some(route) = &route {
            alert = notice.reworded(&alert, route);
        }
        // For `{tool}` in a channel's template. The hook gives an audit channel the whole call instead.
        if !notice.tool.is_empty() && channel.connection.spec.reach != Reach::Audit {
            alert.tool = Some((notice.tool.clone(), serde_json::Value::Null));
        }
        let timing = self.timing(route.as_ref(), preferences, channel.connection.spec.reach, alert.urgency);
        let delivery = Delivery::new(Target::of(channel), alert, timing);
        Planned { channel, has_route: route.is_some(), hides_content, delivery }
    }

    fn timing(
        &self,
        route: Option<&Route>,
        preferences: Preferences,
        reach: Reach,
        urgency: Urgency,
    ) -> Timing {
        let usual_grace = if urgency >= Urgency::High { URGENT_GRACE } else { CALM_GRACE };
        let grace = route.and_then(|route| route.grace).or(preferences.grace.map(|grace| grace.value));
        // Holding gives the user time to answer, so it is of no use for what cannot be answered.
        let can_be_answered = !matches!(self.alert.kind, Kind::Event | Kind::Blocked | Kind::Message);
        let is_held = reach == Reach::Remote && self.mode == Mode::Interactive && can_be_answered;
        Timing {
            grace: if is_held { grace.map_or(usual_grace, Span::millis) } else { 0 },
            away_after: preferences.away_after.map_or(AWAY_AFTER, |span| span.value.millis()),
            after: route.and_then(|route| route.after).map_or(0, Span::millis),
            remind: route.and_then(|route| route.remind).map(Span::millis).filter(|_| can_be_answered),
            quiet_hours: preferences
                .quiet_hours
                .map(|hours| hours.value)
                .filter(|_| self.mode != Mode::Unattended),
        }
    }
}
