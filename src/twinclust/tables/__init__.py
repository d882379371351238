"""From a user's table to segments. Needs the `tables` extra.

    table = read_table("customers.csv")                       # cells as written
    readings = infer_readings(table.cells)
    typed = apply_readings(table.cells, readings, usual_decimal=table.usual_decimal)
    write_table(table, {"segment": labels}, "customers_segments.csv")

Whatever is wrong with a user's file is a `TableError`, whose message is one line meant for that user.
"""

from twinclust.tables.columns import Reading, Typed, apply_readings, infer_readings
from twinclust.tables.errors import TableError
from twinclust.tables.reading import Table, read_table
from twinclust.tables.writing import write_table

__all__ = [
    "Reading",
    "Table",
    "TableError",
    "Typed",
    "apply_readings",
    "infer_readings",
    "read_table",
    "write_table",
]
