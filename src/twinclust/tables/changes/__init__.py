"""A later table in saved segments: its labels, its drift and who moved where."""
