//! Proposes rules for Claude Code's `permissions.allow`.
