"""`twinclust show`: the installed sources, read as pairs of functions and the calls between them."""
