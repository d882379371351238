"""The accelerated routes of k-medoids and affinity propagation, whose centres are rows."""
