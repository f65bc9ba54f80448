"""A rule, the copy of the guarded ones that decides on a call, and the tally of what each has stopped."""
