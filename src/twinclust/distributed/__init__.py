"""The fast twin on rows that are not one array: a Dask collection, or a memory map that needs converting.

Each chunk runs the same compiled steps as rows in memory do. Only centres and partial sums pass between
chunks, and they merge to the same bits.
"""
