//! What is dangerous in a tool call, and what the user's guards refuse.

pub mod danger;
pub mod guard;
pub mod shell;
mod site;

pub use site::Site;
