"""A chart as a block of a result: shown in a notebook, set in a page, or saved to a file."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from twinclust.files import MARK, whole_file
from twinclust.pages import data_url

DOTS_PER_INCH = 110
# For each ending, the options of `savefig` that mark the file as ours.
MARKS: dict[str, dict[str, Any]] = {
    ".png": {"metadata": {"Software": MARK}},
    ".svg": {"metadata": {"Creator": MARK}},
    ".pdf": {"metadata": {"Creator": MARK}},
    ".jpg": {"pil_kwargs": {"comment": MARK}},
}


def check_picture(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in MARKS:
        raise ValueError(f"a picture's name must end in one of {', '.join(MARKS)}, unlike {Path(path).name}")


@dataclass(frozen=True, repr=False)
class Picture:
    """`draw` makes the matplotlib figure. It runs only when the picture is wanted."""

    description: str
    draw: Callable[[], Any]

    def write(self, file: Any, **options: Any) -> None:
        import matplotlib.pyplot as plt

        figure = self.draw()
        plt.close(figure)  # or a notebook would show it twice
        figure.savefig(file, dpi=DOTS_PER_INCH, **options)

    def save_or_show(self, path: str | os.PathLike[str] | None, force: bool) -> "Picture | None":
        if path is None:
            return self
        check_picture(path)
        with whole_file(path, force=force) as scratch:
            self.write(scratch, **MARKS[scratch.suffix.lower()])
        return None

    def address(self) -> str:
        self.write(drawing := BytesIO(), format="svg")
        return data_url(drawing.getvalue(), "image/svg+xml")

    def _repr_png_(self) -> bytes:
        self.write(drawing := BytesIO(), format="png")
        return drawing.getvalue()

    def __repr__(self) -> str:
        return f"<Picture: {self.description}>"

    def __str__(self) -> str:
        return ""


@dataclass(frozen=True)
class Pictures:
    """Small pictures in a row, which wraps on a phone."""

    pictures: Sequence[Picture]

    def __str__(self) -> str:
        return ""
