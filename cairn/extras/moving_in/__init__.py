"""Finds what the TypeScript Cairn 1.4 wired into a machine, and takes it out. Both answer to the name `cairn`."""
