"""The rule that the exact k-means of one column adds."""


def check_one_column(columns: int) -> None:
    if columns != 1:
        raise ValueError(f"natural breaks need one column, but the points have {columns}")
