"""Build the fast twins: each C kernel once per instruction set, then each .pyx, linked against them all.

A file is compiled again only if it, or a header that it includes, has changed.
"""

import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache, partial
from importlib.resources import files
from itertools import product
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext, new_compiler
from setuptools.command.build_py import build_py

# TWINCLUST_NO_EXTENSIONS=1 installs the reference alone, for a machine with no compiler.
WITH_EXTENSIONS = os.environ.get("TWINCLUST_NO_EXTENSIONS") != "1"
# TWINCLUST_CHECKED=1 turns on Cython's bounds checks and the address and undefined-behaviour sanitizers.
CHECKED = os.environ.get("TWINCLUST_CHECKED") == "1"
SANITIZERS = ["-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CHECKED else []

# A fused multiply-add rounds once where Python rounds twice, so the compiler must never add its own.
FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing", "-fvisibility=hidden", "-g0"]
FLAGS += ["-Werror=switch", "-Wno-unused-function", "-Wno-pass-failed", *SANITIZERS]
AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vnni"]
# Zig brings its own versions of these, whose last bits may differ from those that Python calls.
C_RUNTIME_MATHS = ["acos", "cos", "exp", "fma", "log", "pow", "sin"]

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # annotations document the signature; `cdef` declares the C types
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,  # no object of the engine is pickled, and the code for it is slow to compile
    "emit_code_comments": False,
    "show_performance_hints": not CHECKED,  # the checks themselves set off the hints
}
# Cython's own support code, for memoryviews above all, is compiled once into this module and not into each.
SHARED = "twinclust.fast._cyutility"


def targets() -> dict[str, list[str]]:
    """The instruction sets to compile for, with their flags. cext/simd/dispatch.h lists the same ones."""
    x86 = {"scalar": ["-O1"], "baseline": ["-O2"], "avx2": [*AVX2, "-O3"], "avx512": [*AVX512, "-O3"]}
    other = {"scalar": ["-O1"], "baseline": ["-O3"]}
    if sys.platform != "darwin":
        return x86 if sysconfig.get_platform().endswith(("x86_64", "amd64")) else other
    # On macOS one command may compile for both architectures, so each x86 flag is marked as such.
    marked = {name: [word for flag in x86[name] for word in ("-Xarch_x86_64", flag)] for name in x86}
    return {name: [*other.get(name, []), *marked[name], "-Qunused-arguments"] for name in x86}


@cache
def last_change(source: Path) -> float:
    """When a C file, or any file of cext/ that it includes, was last written."""
    names = re.findall(r'^#include "(.+)"', source.read_text(encoding="utf-8"), re.MULTILINE)
    included = [Path("cext", name) for name in names if Path("cext", name).exists()]
    return max([source.stat().st_mtime, *map(last_change, included)])


def run_all(label: str, jobs: list[Callable[[], object]]) -> None:
    """Run the jobs on every core, and count them off."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, job in enumerate(as_completed([pool.submit(job) for job in jobs]), 1):
            job.result()
            if sys.stderr.isatty() or done % 25 == 0 or done == len(jobs):
                end = "\r" if sys.stderr.isatty() and done < len(jobs) else "\n"
                print(f"{label} {done}/{len(jobs)}", end=end, file=sys.stderr, flush=True)


class BuildWithKernels(build_ext):
    def run(self) -> None:
        if self.editable_mode:  # pip would compile everything afresh in a temporary folder
            usual = self.distribution.get_command_class("build")(self.distribution)
            usual.ensure_finalized()
            self.build_temp, self.build_lib = usual.build_temp, usual.build_platlib
        super().run()

    def build_extensions(self) -> None:
        if sysconfig.get_platform() == "win-amd64":
            self.use_clang()
        kernels = dict(self.kernels())
        modules = {Path(module.sources[0]): ["-O2"] for module in self.extensions}
        stale = {source: own for source, own in (modules | kernels).items() if self.is_stale(source)}
        run_all("Compiling", [partial(self.compile, source, FLAGS + own) for source, own in stale.items()])
        # From a static library, the linker takes only the kernels that a module calls.
        library = Path(self.compiler.library_filename("kernels", output_dir=self.build_temp))
        if stale.keys() & kernels.keys() or not library.exists():
            library.unlink(missing_ok=True)
            self.compiler.create_static_lib(list(map(self.object_of, kernels)), "kernels", self.build_temp)
        run_all("Linking", [partial(self.link, module, library) for module in self.extensions])

    def use_clang(self) -> None:
        """Microsoft's compiler lacks the kernels' vector types, so Windows takes the Clang inside Zig."""
        zig = str(files("ziglang") / "zig")
        clang = [zig, "cc", "-target", "x86_64-windows-gnu", "-DMS_WIN64", "-DNDEBUG"]
        exports, maths = Path(self.build_temp, "maths.def"), Path(self.build_temp, "maths.lib")
        exports.parent.mkdir(parents=True, exist_ok=True)
        exports.write_text("\n".join(["LIBRARY ucrtbase.dll", "EXPORTS", *C_RUNTIME_MATHS, ""]))
        subprocess.run([zig, "dlltool", "-m", "i386:x86-64", "-d", exports, "-l", maths], check=True)
        self.compiler = new_compiler(compiler="unix", force=self.force)
        self.compiler.set_executables(
            compiler_so=clang,
            linker_so=[*clang, "-shared", "-O2", "-s", str(maths)],
            archiver=[zig, "ar", "rcs"],
        )
        self.compiler.set_include_dirs(self.include_dirs)
        self.compiler.set_library_dirs(self.library_dirs)
        self.compiler.set_libraries(self.libraries)

    def kernels(self) -> Iterator[tuple[Path, list[str]]]:
        """For each kernel and each instruction set: a file that includes the kernel, and its flags."""
        for source, (target, flags) in product(sorted(Path("cext").rglob("*.c")), targets().items()):
            # An archive tells its members apart by their names alone.
            unit = Path(self.build_temp, f"{source.parent.name}_{source.stem}_{target}.c")
            if not unit.exists():
                unit.parent.mkdir(parents=True, exist_ok=True)
                kernel = source.relative_to("cext").as_posix()
                text = f'#define TARGET {target}\n#define TARGET_{target.upper()}\n#include "{kernel}"\n'
                unit.write_text(f"#ifdef __x86_64__\n{text}#endif\n" if "avx" in target else text)
            yield unit, flags

    def object_of(self, source: Path) -> str:
        return self.compiler.object_filenames([str(source)], output_dir=self.build_temp)[0]

    def is_stale(self, source: Path) -> bool:
        built = Path(self.object_of(source))
        return self.force or not built.exists() or built.stat().st_mtime < last_change(source)

    def compile(self, source: Path, flags: list[str]) -> None:
        self.compiler.compile([str(source)], self.build_temp, include_dirs=["cext"], extra_postargs=flags)

    def link(self, module: Extension, library: Path) -> None:
        """The compiler skips this if the module is newer than both inputs."""
        self.compiler.link_shared_object(
            [self.object_of(Path(module.sources[0])), str(library)],
            self.get_ext_fullpath(module.name),
            libraries=self.get_libraries(module),
            extra_postargs=SANITIZERS,
        )


class BuildWithKernelSources(build_py):
    """Put a copy of cext/ inside the installed package, where `twinclust show` reads it."""

    def run(self) -> None:
        super().run()
        self.copy_tree("cext", str(Path(self.build_lib, "twinclust", "cext")))


def extensions() -> list[Extension]:
    folder = "build/checked" if CHECKED else "build/cython"
    return cythonize(
        [Extension("*", ["src/twinclust/fast/**/*.pyx"]), Extension(SHARED, [f"{folder}/_cyutility.c"])],
        build_dir=folder,
        compiler_directives=DIRECTIVES,
        include_path=["src"],
        shared_utility_qualified_name=SHARED,
        nthreads=os.cpu_count(),
        quiet=True,
    )


if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(
        package_dir={"": "src"},
        packages=find_packages("src"),
        package_data={
            "": ["*.pyx", "*.pxd", "*.html", "*.css", "*.js", "py.typed"],
            "twinclust.course": ["*.toml", "rungs/*", "solutions/*"],
        },
        ext_modules=extensions() if WITH_EXTENSIONS else [],
        cmdclass={"build_ext": BuildWithKernels, "build_py": BuildWithKernelSources},
    )
