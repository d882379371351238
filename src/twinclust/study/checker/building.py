"""Compile a learner's .pyx or .c file into an extension module, once for each version of its text."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from twinclust.study.extras import need

SCRIPT = Path(__file__).with_name("setup_submission.py")
EXTENSION = sysconfig.get_config_var("EXT_SUFFIX")
# What a source may include from its own folder.
INCLUDED = (".pxd", ".pxi", ".h", ".c")
# Each as a header comment, a decorator or a `with` block.
SWITCHED_OFF = re.compile(rb"\b(boundscheck|initializedcheck|nonecheck)(\s*[=(]\s*)False")
USES_OPENMP = re.compile(rb"cython\.parallel|\bprange\b|#\s*pragma\s+omp|omp\.h")
LONGEST_BUILD = 600
MOST_LINES_SHOWN = 40


class BuildError(ValueError):
    """The file does not compile. The message has the compiler's own lines."""


def flags(source: bytes, checked: bool) -> list[str]:
    """All of this processor's instructions, but no fused multiply-add, which would change the bits."""
    parallel = bool(USES_OPENMP.search(source))
    if sys.platform == "win32":
        return ["/fp:precise", *["/openmp"] * parallel]
    native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
    openmp = ["-fopenmp"] * (parallel and sys.platform != "darwin")  # Apple's compiler has none
    strict = "-Werror=implicit-function-declaration"  # or a misspelt name fails only on loading
    return ["-O0" if checked else "-O3", native, "-ffp-contract=off", "-g0", strict, *openmp]


def module_name(path: Path) -> str:
    """A module in C names itself. Cython goes by the file's name, which must be an identifier."""
    if path.suffix == ".pyx":
        return re.sub(r"\W|^(?=\d)", "_", path.stem, flags=re.ASCII)
    if not (found := re.search(rb"\bPyInit_(\w+)\s*\(", path.read_bytes())):
        raise BuildError(f"{path.name} is not an extension module: it has no function PyInit_{path.stem}")
    return found[1].decode()


def build(path: Path, checked: bool = False) -> Path:
    """The compiled module, with Cython's C and its annotated HTML beside it.

    With `checked`, Cython checks every index whatever the file says, and the C compiler does not optimise.
    """
    purpose = f"building {path.name}"
    cache = need("platformdirs", purpose).user_cache_path("twinclust") / "builds"
    tools = ["numpy", "setuptools", *["Cython"] * (path.suffix == ".pyx")]
    for tool in tools[1:]:
        if not find_spec(tool):
            need(tool, purpose)
    checked = checked and path.suffix == ".pyx"
    sources = {file.name: file.read_bytes() for file in included_by(path)}
    sources[module_name(path) + path.suffix] = path.read_bytes()
    if checked:
        sources = {name: SWITCHED_OFF.sub(rb"\1\2True", text) for name, text in sources.items()}
    options = flags(b"".join(sources.values()), checked)
    recipe = sources, options, SCRIPT.read_bytes(), [version(tool) for tool in tools], platform.node()
    folder = cache / sha256(repr((recipe, EXTENSION)).encode()).hexdigest()[:24]
    module = folder / (module_name(path) + EXTENSION)
    if not module.exists():
        compile_into(folder, path, sources, options)
    return module


def included_by(path: Path) -> list[Path]:
    """The files beside it that it names, or that those name in turn."""
    found, others = [path], sorted(file for file in path.parent.iterdir() if file.suffix in INCLUDED)
    for source in found:
        text = source.read_text(errors="replace")
        for file in others:
            named = file.name in text or (file.suffix == ".pxd" and file.stem in text + path.stem)
            if named and file not in found:
                found.append(file)
    return found[1:]


def compile_into(folder: Path, path: Path, sources: dict[str, bytes], options: list[str]) -> None:
    """Build elsewhere and then move, so that two builds at once cannot leave half a module."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as temporary:
        work = Path(temporary, "work")
        work.mkdir()
        for name, text in sources.items():
            (work / name).write_bytes(text)
        command = [sys.executable, "-P", SCRIPT, module_name(path) + path.suffix, path.resolve().parent]
        try:
            done = subprocess.run(
                [*map(str, command), *options],
                cwd=work,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=LONGEST_BUILD,
            )
        except subprocess.TimeoutExpired:
            raise BuildError(f"{path.name} did not compile in {LONGEST_BUILD} s") from None
        if done.returncode:
            raise BuildError(complaint(path, done.stdout))
        shutil.rmtree(work / "build")
        with suppress(OSError):  # another process was first
            work.rename(folder)


def complaint(path: Path, output: str) -> str:
    lines = [
        line for line in output.strip().splitlines() if line.strip(" -") and "Error compiling" not in line
    ]
    more = ["..."] if len(lines) > MOST_LINES_SHOWN else []
    return "\n".join([f"{path.name} does not compile:", *lines[:MOST_LINES_SHOWN], *more])
