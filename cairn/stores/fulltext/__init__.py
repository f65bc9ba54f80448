"""Full-text search that the stores share: words to terms, and a table to look them up in."""
