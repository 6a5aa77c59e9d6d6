"""The command line. Agents run it hundreds of times, so a command imports only what it needs."""
