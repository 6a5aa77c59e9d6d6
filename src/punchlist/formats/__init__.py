"""Reading other trackers' files, and reading and writing exports."""
