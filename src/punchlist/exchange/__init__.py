"""The files that tasks move in: other trackers' formats, and our own export."""
