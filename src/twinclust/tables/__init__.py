"""From a user's table to segments. Needs the `tables` extra.

    table = read_table("customers.csv")                       # cells as written
    readings = infer_readings(table.cells)
    typed = apply_readings(table.cells, readings, usual_decimal=table.usual_decimal)
    write_table(table, {"segment": labels}, "customers_segments.csv")

Whatever is wrong with a user's file is a `TableError`, whose message is one line meant for that user.

`segmenter` drives these steps, in order:

    io/                            a file's cells
    parsing/, columns, orders      what they mean; orders rolled up to customers
    intake, preparing, scaling     typed and scaled columns
    shaping, repeats               which columns shape the segments
    finding, algorithms, trials    the fit, and how many segments
    judging/                       how real they are
    profiles, describing/          what each is like, is called and is worth
    rules, model, changes/         what is saved, and next month's table
    report/                        the pages

Text from a cell reaches a page or a model only through `privacy`. A fitted `Segmenter` pickles classes by
their modules' names, so a module that holds such a class must not move.
"""

from twinclust.tables.columns import Reading, Typed, apply_readings, infer_readings
from twinclust.tables.errors import TableError
from twinclust.tables.io.reading import Table, read_table
from twinclust.tables.io.writing import write_table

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
