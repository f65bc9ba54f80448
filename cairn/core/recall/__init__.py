"""Brings back a decision or a dead end of another task when the work comes to it."""
