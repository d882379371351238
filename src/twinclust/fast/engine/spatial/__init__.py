"""The neighbour index: a k-d tree, or a screened scan."""
