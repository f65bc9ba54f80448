"""Claude Code."""

# Together, these are the size of the context.
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
