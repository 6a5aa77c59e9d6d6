"""One module for each screen: its pages, and the actions that they offer."""
