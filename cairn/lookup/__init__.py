"""Answers for somebody who asks: search, log, audit and a command's output."""
