"""Shell commands: how they are parsed, which program each runs, and what that does."""

POWERSHELL = "powershell"  # names a script's dialect. A POSIX shell's is the empty string.
