"""Finding out whether a test fails without a piece of work, and whether the work silences any."""
