"""Where a fit starts, and how a start is improved."""
