"""What only speed needs: threads, exact sums, screens and bounds. No result depends on it."""
