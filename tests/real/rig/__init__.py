"""Runs the real Claude Code, ntfy and dunst against hookhail, with a scripted model."""
