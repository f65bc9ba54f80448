"""The ledger: briefs and their items, append-only, for every project on the machine."""
