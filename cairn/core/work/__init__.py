"""The state of the work: what is true at the end of a session's history, as opposed to a log of what happened."""
