"""The dispatcher: it routes ready tasks to agents, runs them, and judges what came of each run."""
