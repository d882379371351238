"""How real the segments are."""
