"""The engine's side of the VS Code extension. The protocol is private to the two, and has a version."""
