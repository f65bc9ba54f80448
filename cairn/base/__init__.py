"""What every layer stands on: Cairn's formats, settings and places, and what it knows of shells, secrets and git."""
