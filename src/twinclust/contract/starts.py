"""The rules that the farthest-row starts and the canopies add."""

from typing import Any

from twinclust.contract.inputs import check_count

MOST_CANOPY_PAIRS = 8_000_000_000  # rows × canopies; k-means restricted by them keeps a bit for each
MOST_MEMBERS = 250_000_000  # in all the canopies together; each takes four bytes, twice


def check_first(first: Any, rows: int) -> None:
    check_count("first", first, least=0)
    if first >= rows:
        raise ValueError(f"first={first} is not the number of one of the {rows} rows")


def check_canopy_count(canopies: int, rows: int) -> None:
    if canopies * rows > MOST_CANOPY_PAIRS:
        limit = MOST_CANOPY_PAIRS // rows
        raise ValueError(f"{rows:,} rows may have at most {limit:,} canopies: raise the tight radius, t2")


def check_member_count(members: int) -> None:
    if members > MOST_MEMBERS:
        raise ValueError(f"the canopies hold over {MOST_MEMBERS:,} members: lower the loose radius, t1")
