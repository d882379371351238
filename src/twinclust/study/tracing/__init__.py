"""`twinclust trace`: run the real reference under a tracer, and play it back beside its source."""
