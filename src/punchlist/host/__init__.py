"""The machine that we run on: the project's folders and settings, git, and child processes."""
