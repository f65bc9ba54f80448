"""What Cairn does at each hook, from a session's start to its end."""
