"""Distances, with the reference's bits: one at a time, or a block to a kernel call."""
