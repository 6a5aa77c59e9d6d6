"""Locks, files and child processes."""
