"""Where this process meets its machine: SQLite, the standard streams, other packages, and starting itself again."""
