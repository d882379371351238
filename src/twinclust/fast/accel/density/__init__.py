"""Density-based clustering, as questions to the neighbour index, whose `plan` picks the route."""
