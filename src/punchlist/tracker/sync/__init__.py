"""Reading a board that was edited, and rendering a whole one. A plain write needs neither."""
