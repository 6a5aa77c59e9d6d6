"""SQL and migrations. Each query is written once, over the seam in `database`."""
