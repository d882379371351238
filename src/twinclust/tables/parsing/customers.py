"""Find the column that tells customers apart, and number them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.io.reading import distinct_names
from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import column_text, is_gap, matches, tidy
from twinclust.tables.parsing.kinds import EMAIL, FEW_KINDS
from twinclust.tables.parsing.words import ends_in, is_compound, is_named, spaced
from twinclust.tables.privacy import Note

# Further dates or rows for the average customer. With more, customers come back, as they do in a log.
LEAST_REPEATS = 0.02
ID_WORDS = (*words.ID, *words.NUMBER_OF)


def repeated_customers(frame: pd.DataFrame) -> list[Note]:
    """A note if, in a table that is not rolled up, many customers have several rows."""
    frame = frame.set_axis(distinct_names(frame.columns), axis=1)
    if not (name := customer_column(frame)):
        return []
    customers = customer_codes(frame[name])
    count, rows = customers.max(initial=0) + 1, np.count_nonzero(customers >= 0)
    if count <= FEW_KINDS or rows <= (1 + LEAST_REPEATS) * count:
        return []
    text = Note("{!r} has {:customer} in {:row}, and each row is segmented alone", name, count, rows)
    return [Note("{}[; --per {!r} makes one row of each customer].", text, name)]


def customer_codes(column: pd.Series) -> np.ndarray:
    """Each row's customer, numbered from 0 in order of appearance; −1 where it names nobody."""
    written = pc.dictionary_encode(column_text(column))
    keys = pc.replace_substring_regex(tidy(written.dictionary), r"^(\d+)\.0$", r"\1")
    # Case tells generated keys apart, but not names or email addresses.
    keys = pc.if_else(matches(keys, "[@ ]"), pc.utf8_lower(keys), keys)
    nobody = is_gap(keys) | matches(keys, f"(?i)^{words.any_of(words.NOBODY)}$")
    # Tills book their guests to a number such as 0, which then has far more rows than any customer.
    rows, odd = np.bincount(written.indices.to_numpy()), matches(keys, r"^(0+|-1|9{4,})$")
    nobody |= odd & (rows > 2 * rows[~odd & ~nobody].max(initial=FEW_KINDS))
    codes = np.full(len(keys), -1, np.int32)
    codes[~nobody] = pc.dictionary_encode(keys.filter(~nobody)).indices.to_numpy()
    return codes[written.indices.to_numpy()]


def text_codes(column: pd.Series) -> np.ndarray:
    """A number for each distinct text of a column."""
    return pc.dictionary_encode(column_text(column)).indices.to_numpy()


def count_distinct(customers: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    """How many different codes each of `size` customers has."""
    pairs = np.sort(customers.astype(np.int64) << 32 | codes)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, minlength=size)


def customer_column(frame: pd.DataFrame) -> str:
    """The column most surely meant to tell customers apart: a number, else an address, else a name."""
    tests = [
        lambda name: is_compound(name, words.CUSTOMER, ID_WORDS),
        lambda name: is_compound(name, words.PERSON, ID_WORDS),
        lambda name: is_named(name, words.PERSON) and spaced(name).startswith(("id", "cod", "num")),
        lambda name: ends_in(name, words.EMAIL) and matches(filled_cells(frame[name][:1000]), EMAIL).any(),
        lambda name: spaced(name) in words.PERSON,
        lambda name: is_compound(name, words.PERSON, words.NAME),
    ]
    names = plainest_first(name for name in frame if not is_named(name, words.STAFF))
    return next((name for test in tests for name in names if test(name)), "")


def plainest_first(names: Iterable[str]) -> list[str]:
    """Of columns that suit a part equally, the shortest name wins, so that their order does not matter."""
    return sorted(names, key=lambda name: (len(name), name))


def filled_cells(column: pd.Series) -> pa.Array:
    cells = tidy(column_text(column))
    return cells.filter(~is_gap(cells))
