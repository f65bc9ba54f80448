"""Shell commands: how they are parsed, which program each runs, and what that does."""
