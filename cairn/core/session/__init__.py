"""What every use case works with: a project's stores, the host's interface, and a session's own state."""
