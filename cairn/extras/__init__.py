"""What a session does not need: condensing, the zone outside a host, the viewer, and moving in from Cairn 1.4."""
