"""Claude Code's transcripts and `-p` output."""
