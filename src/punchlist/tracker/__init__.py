"""The use cases. Each takes a `Context` and is one transaction; every interface goes through them."""
