"""What each command does: it calls a use case, and prints the result."""
