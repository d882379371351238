"""Sums that never round, and so may be added in any order, on any thread."""
