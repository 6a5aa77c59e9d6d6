"""Keeping each board and the store in step."""
