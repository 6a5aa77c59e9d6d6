"""`punchlist init`: setting up a project's settings, git and its agents' clients."""
