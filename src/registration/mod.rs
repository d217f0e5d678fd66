//! Edits Claude Code's settings files, and knows which hooks hookhail needs in them.
