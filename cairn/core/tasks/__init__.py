"""Tasks as people see them, with titles and states. Who belongs to which is stored in `stores/ledger/tasks.py`."""
