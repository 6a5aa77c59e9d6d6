"""Running an agent, and reading what it reports."""
