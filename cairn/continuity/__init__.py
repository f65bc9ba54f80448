"""The use cases that carry a session's knowledge over a compaction, a clear or a night."""
