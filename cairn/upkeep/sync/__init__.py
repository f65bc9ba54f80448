"""Exchanges rules and tasks with the user's other homes, through a folder that something else moves.

`folder` has the files, `records` decides what holds, `space` exchanges one project, and `run` all of them.
"""
