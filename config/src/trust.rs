//! The destinations that the user has approved.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Holds `Defined::id`s, and so no secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Approvals {
    destinations: BTreeSet<String>,
}

impl Approvals {
    pub fn contains(&self, id: &str) -> bool {
        self.destinations.contains(id)
    }

    pub fn approve(&mut self, id: String) {
        self.destinations.insert(id);
    }

    pub fn revoke(&mut self, id: &str) {
        self.destinations.remove(id);
    }
}

/// 128 bits of SHA-256, in hex: nobody can craft a second destination with an approved one's id.
pub fn fingerprint(text: &str) -> String {
    let mut first_half = [0; 16];
    first_half.copy_from_slice(&Sha256::digest(text)[..16]);
    format!("{:032x}", u128::from_be_bytes(first_half))
}
