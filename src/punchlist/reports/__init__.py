"""What is read across subjects: the status, what needs a person, briefings and graphs, and their words."""
