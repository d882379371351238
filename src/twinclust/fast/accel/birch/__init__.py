"""BIRCH."""
