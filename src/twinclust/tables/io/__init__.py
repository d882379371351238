"""Files in and out: bytes to cells, which rows are data, and the labelled table."""
