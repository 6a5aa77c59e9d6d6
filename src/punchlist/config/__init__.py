"""The project's location and its settings."""
