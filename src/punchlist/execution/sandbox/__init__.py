"""Running programs under bubblewrap, where they reach only what they were given."""
