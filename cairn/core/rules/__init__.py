"""Rules: constraints that somebody stated on purpose, and the guards that stop a call which would break one."""
