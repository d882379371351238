"""Low-precision copies of the rows, whose distances have proved error bounds."""
