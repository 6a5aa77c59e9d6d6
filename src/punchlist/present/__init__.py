"""Text, JSON and graph layout that several interfaces share."""
