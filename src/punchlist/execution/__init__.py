"""Running programs for a task, and the private clones that they run in."""
