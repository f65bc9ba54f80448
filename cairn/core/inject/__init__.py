"""How the text that a context is given is chosen and put together."""
