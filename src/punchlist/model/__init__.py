"""Tasks and their rules, as pure values and functions. Time and tokens arrive as arguments."""
