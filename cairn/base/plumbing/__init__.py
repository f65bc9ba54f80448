"""Plumbing that knows nothing of Cairn's rules. It is on every hook's path, so it imports almost nothing."""
