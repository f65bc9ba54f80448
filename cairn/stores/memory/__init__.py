"""Project memory: `.cairn/events.jsonl`, and what is derived from it."""
