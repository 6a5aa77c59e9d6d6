"""Landing agents' work on the target branch."""
