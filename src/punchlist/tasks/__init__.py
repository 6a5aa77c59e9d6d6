"""The use cases on tasks and plans, and the transactions that every use case runs in."""
