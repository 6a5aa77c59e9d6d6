"""The web app: pages that the server renders, kept current by a few small scripts."""
