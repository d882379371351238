"""The exceptions for faults in a user's table."""


class TableError(ValueError):
    """A table cannot be read, typed or written. The message is one line, fit to show as it is."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.splitlines()))


class ColumnError(TableError):
    """One column cannot be read, though the others may be."""

    def __init__(self, column: str, fault: str, remedy: str) -> None:
        super().__init__(f"Column {column!r} {fault}; {remedy}")
        self.column, self.fault = column, fault

    def __reduce__(self) -> tuple[type[TableError], tuple[str, ...]]:
        return TableError, self.args
