"""The ledger's second copy, and the repair of either file from the other."""
