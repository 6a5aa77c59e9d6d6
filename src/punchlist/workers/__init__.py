"""What a worker records as it goes: its heartbeat, its runs and their retries, alerts and transcripts."""
