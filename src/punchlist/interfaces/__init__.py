"""The ways in: each translates between its users and the use cases, and holds no rule."""
