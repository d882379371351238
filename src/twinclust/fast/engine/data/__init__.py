"""Rows, weights, labels and distances, checked and laid out for the kernels."""
