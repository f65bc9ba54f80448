"""This Python process: its standard streams, other packages, and starting Cairn again."""
