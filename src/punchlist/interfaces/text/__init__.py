"""Text and graph layout that several interfaces share."""
