"""The board as Markdown and as a file. What an edit means is decided in `sync`."""
