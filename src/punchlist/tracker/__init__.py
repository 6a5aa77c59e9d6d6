"""The use cases. Each takes a `Desk` and is one transaction; every door goes through them."""
