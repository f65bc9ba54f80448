"""Puts Cairn on a machine, checks it there, and takes it off again."""
