"""What may not be installed: the packages of the `learn` extra, and the compiled twins."""

from functools import cache
from importlib import import_module
from types import ModuleType

NOT_COMPILED = "The fast twin is not compiled, so it is left out: `make build` or `pip install .` builds it."


def need(module: str, purpose: str) -> ModuleType:
    """Import a package of the `learn` extra, or name it in one line."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(f"{purpose} needs {error.name}: pip install 'twinclust[learn]'") from error


@cache
def is_compiled() -> bool:
    """Whether `twinclust.fast` can be imported."""
    try:
        import_module("twinclust.fast")
    except ImportError:
        return False
    return True


def quickest_backend() -> ModuleType:
    """For work in which only the answer matters, which is the same from both."""
    return import_module("twinclust.fast" if is_compiled() else "twinclust.reference")
