"""Edges, union-find and the minimum spanning tree."""
