"""History: what was said and done in a project's sessions, read from the hosts' transcripts."""
