//! The names of Claude Code's hook events and Notification types.

/// Each event, and the payload field that its matchers are compared with (empty where it has none).
pub const EVENTS: &[(&str, &str)] = &[
    ("Notification", "notification_type"),
    ("Stop", ""),
    ("StopFailure", "error"),
    ("SubagentStart", "agent_type"),
    ("SubagentStop", "agent_type"),
    ("PreToolUse", "tool_name"),
    ("PermissionRequest", "tool_name"),
    ("PermissionDenied", "tool_name"),
    ("PostToolUse", "tool_name"),
    ("PostToolUseFailure", "tool_name"),
    ("PostToolBatch", ""),
    ("Elicitation", "mcp_server_name"),
    ("ElicitationResult", "mcp_server_name"),
    ("Interrupt", "reason"),
    ("SessionStart", "source"),
    ("SessionEnd", "reason"),
    ("Setup", "trigger"),
    ("UserPromptSubmit", ""),
    ("UserPromptExpansion", "command_name"),
    ("MessageDisplay", ""),
    ("TaskCreated", ""),
    ("TaskCompleted", ""),
    ("TeammateIdle", ""),
    ("InstructionsLoaded", "load_reason"),
    ("ConfigChange", "source"),
    ("CwdChanged", ""),
    ("DirectoryAdded", "source"),
    ("FileChanged", "file_path"),
    ("PreCompact", "trigger"),
    ("PostCompact", "trigger"),
    ("PreSkillShellCommand", "tool_name"),
    ("PreModelSwitch", "to_model"),
    ("PostModelSwitch", "to_model"),
];

/// A hook on these takes the work over from Claude Code, so registering one would break worktrees.
pub const NOT_ROUTABLE: &[&str] = &["WorktreeCreate", "WorktreeRemove"];

/// The route name of the alert that a guard raises.
pub const BLOCKED: &str = "blocked";

/// Notification types that ask for nobody, and so alert only where a route names them.
pub const INFORMING_TYPES: &[&str] = &[
    "auth_success",
    "elicitation_complete",
    "elicitation_response",
    "quota_auto_resume_fired",
    "plugin_notification",
    "push_notification",
    "computer_use_enter",
    "computer_use_exit",
];

pub const ALERTING_TYPES: &[&str] = &[
    "permission_prompt",
    "worker_permission_prompt",
    "idle_prompt",
    "elicitation_dialog",
    "elicitation_url_dialog",
    "agent_needs_input",
    "agent_completed",
    "quota_auto_resume_stale",
    "quota_auto_resume_disabled",
];

pub fn notification_types() -> impl Iterator<Item = &'static str> + Clone {
    ALERTING_TYPES.iter().chain(INFORMING_TYPES).copied()
}

/// The event's name as Claude Code spells it, and its matcher field.
pub fn find(name: &str) -> Option<(&'static str, &'static str)> {
    EVENTS.iter().copied().find(|(event, _)| event.eq_ignore_ascii_case(name))
}
