"""The main path: what happens to a session at each hook, what it is given, and the rules that hold it."""
