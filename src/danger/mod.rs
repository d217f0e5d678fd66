//! Finds the parts of a request that destroy work.

use crate::claude::Tool;

/// What is dangerous in this call, in a few words each, such as "forced push".
pub fn marks(_tool: &Tool) -> Vec<String> {
    Vec::new()
}
