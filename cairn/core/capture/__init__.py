"""How a brief is taken in, checked and stored."""
