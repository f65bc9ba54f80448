"""Has a brief written by a model outside the session. Nothing here runs unless the user enabled a mode."""
