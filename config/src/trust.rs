//! What needs the user's approval, and the answers that they have given.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Change, Defined};

const MAX_REVOCATIONS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Consent {
    Pending,
    Approved,
    Declined,
}

/// One thing that `hookhail trust` asks about.
pub struct TrustItem {
    /// The channel that it is about.
    pub name: String,
    pub subject: Subject,
    pub consent: Consent,
    /// Names it in the stored answers. It changes whenever the thing itself does.
    pub key: String,
}

pub enum Subject {
    /// A destination that a project's files or the environment name.
    Destination { defined: Rc<Defined>, replaces_own: bool },
    /// What a project's config would change about one of the user's own channels.
    Change(Change),
}

impl TrustItem {
    pub fn destination(&self) -> Option<&Defined> {
        match &self.subject {
            Subject::Destination { defined, .. } => Some(defined),
            Subject::Change(_) => None,
        }
    }
}

/// The user's answers. It holds only fingerprints, and so no secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Approvals {
    /// The approvals of format version 1, by `Defined::id`. They count under any name.
    destinations: BTreeSet<String>,
    /// By `TrustItem::key`.
    answers: BTreeMap<String, Consent>,
    /// Each revoked destination's id and the time, in milliseconds since the Unix epoch.
    revoked: Vec<(String, u64)>,
}

impl Approvals {
    pub(crate) fn consent(&self, key: &str) -> Consent {
        self.answers.get(key).copied().unwrap_or(Consent::Pending)
    }

    pub(crate) fn consent_to(&self, defined: &Defined, key: &str) -> Consent {
        match self.consent(key) {
            Consent::Pending if self.destinations.contains(&defined.id()) => Consent::Approved,
            consent => consent,
        }
    }

    pub fn approve(&mut self, item: &TrustItem) {
        self.answers.insert(item.key.clone(), Consent::Approved);
    }

    pub fn decline(&mut self, item: &TrustItem) {
        self.answers.insert(item.key.clone(), Consent::Declined);
    }

    pub fn revoke(&mut self, item: &TrustItem, now: u64) {
        self.answers.remove(&item.key);
        if let Some(defined) = item.destination() {
            self.destinations.remove(&defined.id());
            if self.revoked.len() == MAX_REVOCATIONS {
                self.revoked.remove(0);
            }
            self.revoked.push((defined.id(), now));
        }
    }

    /// Whether this destination's approval was taken back at or after `time`.
    pub fn was_revoked_since(&self, destination_id: &str, time: u64) -> bool {
        self.revoked.iter().any(|(id, revoked_at)| id == destination_id && *revoked_at >= time)
    }
}

/// 128 bits of SHA-256, in hex: nobody can craft a second destination with an approved one's id.
pub fn fingerprint(text: &str) -> String {
    let mut first_half = [0; 16];
    first_half.copy_from_slice(&Sha256::digest(text)[..16]);
    format!("{:032x}", u128::from_be_bytes(first_half))
}
