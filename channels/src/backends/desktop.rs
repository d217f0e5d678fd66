//! The desktop's own notifications.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::notifier::{self, Notifier};
use crate::registry::Backend;
use crate::{
    Alert, Caveat, Channel, Checked, Clicks, Failure, Http, Kind, Reach, Receipt, Sound, Spec, Withdraw,
};

pub(super) static SPEC: Spec = Spec {
    reach: Reach::Desktop,
    body_room: notifier::BODY_ROOM,
    can_be_silent: true,
    is_personal: |_| true,
    ..Spec::of::<Desktop>("desktop", "A notification on this computer's screen.", "{}")
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Desktop {
    /// `false` for no sound, the name of a system sound, or a table for `normal`, `high` and `critical`.
    #[serde(default)]
    sound: Sound,
    #[serde(skip, default = "notifier::for_this_system")]
    notifier: Box<dyn Notifier>,
}

impl Backend for Desktop {}

#[async_trait]
impl Channel for Desktop {
    fn address(&self) -> String {
        "this desktop".into()
    }

    fn secrets(&self) -> Vec<&str> {
        Vec::new()
    }

    async fn send(&self, alert: &Alert, _: &Http) -> Result<Receipt, Failure> {
        let shown = self.notifier.show(alert, &self.sound).await?;
        // The session's next finished subagent takes this one's place.
        let thread = (alert.kind == Kind::Subagent && !shown.is_empty()).then(|| shown.clone());
        Ok(Receipt { thread, ..Receipt::of(shown) })
    }

    async fn check(&self, _: &Http) -> Result<Checked, Failure> {
        self.notifier.check().await.map(|()| Checked::Reachable)
    }

    fn caveat(&self) -> Option<Caveat> {
        self.notifier.caveat()
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        self.notifier.as_withdraw()
    }

    fn as_clicks(&self) -> Option<&dyn Clicks> {
        self.notifier.as_clicks()
    }
}
