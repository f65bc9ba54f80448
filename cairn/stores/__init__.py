"""The three stores, none of which imports another, and the SQLite plumbing that they share."""
