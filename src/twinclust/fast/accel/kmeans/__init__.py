"""k-means and its starts."""
