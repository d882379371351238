"""The one exception for faults in a user's table."""


class TableError(ValueError):
    """A table cannot be read, typed or written. The message is one line, fit to show as it is."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.splitlines()))
