"""Setting a project up: its settings, git, and the agents' clients."""
