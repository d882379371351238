"""Settings, threads, memory and the tally."""
