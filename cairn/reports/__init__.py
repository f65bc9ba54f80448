"""What Cairn shows to somebody who asks: resume, audit, log, get and the viewer's data."""
