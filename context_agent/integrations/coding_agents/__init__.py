"""One memory for Claude Code, Codex, Gemini CLI and OpenCode, through their hooks."""
