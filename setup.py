"""Build the fast twins: each C kernel once per instruction set, then each .pyx linked against them all."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

# TWINCLUST_CHECKED=1 turns on Cython's bounds checks and the address and undefined-behaviour sanitizers.
CHECKED = os.environ.get("TWINCLUST_CHECKED") == "1"
SANITIZERS = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CHECKED else []

# A fused multiply-add rounds once where Python rounds twice, so the compiler must never add its own.
GNU_FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing", "-fvisibility=hidden", "-g0"]
MSVC_FLAGS = ["/fp:precise", "/std:c11", "/experimental:c11atomics"]
AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vnni"]
HEADERS = sorted(map(str, Path("cext").glob("*.h")))


def targets(gnu: bool) -> dict[str, list[str]]:
    """The instruction sets to compile for, with their flags. cext/target.h lists the same ones."""
    if not gnu:
        return {"scalar": []}
    if platform.machine().lower() in ("x86_64", "amd64"):
        return {"scalar": [], "baseline": [], "avx2": AVX2, "avx512": AVX512}
    return {"scalar": [], "baseline": []}


class BuildWithKernels(build_ext):
    def run(self) -> None:
        if self.editable_mode:  # pip would compile everything afresh in a temporary folder
            usual = self.distribution.get_command_class("build")(self.distribution)
            usual.ensure_finalized()
            self.build_temp, self.build_lib = usual.build_temp, usual.build_platlib
        super().run()

    def build_extensions(self) -> None:
        gnu = self.compiler.compiler_type != "msvc"
        flags = [*GNU_FLAGS, *SANITIZERS] if gnu else MSVC_FLAGS
        jobs = product(sorted(Path("cext").glob("*.c")), targets(gnu).items())
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(lambda job: self.compile_kernel(job[0], *job[1], flags), jobs))
        # From a static library, the linker takes only the kernels that an extension calls.
        library = self.compiler.library_filename("kernels", output_dir=self.build_temp)
        self.compiler.create_static_lib(objects, "kernels", self.build_temp)
        for extension in self.extensions:
            extension.extra_compile_args = [*flags, "-O2", *(["-Wno-unused-function"] if gnu else [])]
            extension.extra_link_args = SANITIZERS
            extension.extra_objects = [library]
            extension.depends += [library]
        self.parallel = os.cpu_count()
        super().build_extensions()

    def compile_kernel(self, source: Path, target: str, target_flags: list[str], flags: list[str]) -> str:
        # The target is in the file's name because an archive tells its members apart by name alone.
        unit = Path(self.build_temp, f"{source.stem}_{target}.c")
        unit.parent.mkdir(parents=True, exist_ok=True)
        unit.write_text(
            f'#define TARGET {target}\n#define TARGET_{target.upper()}\n#include "{source.name}"\n'
        )
        built = Path(self.compiler.object_filenames([str(unit)], output_dir=self.build_temp)[0])
        newest = max(map(os.path.getmtime, [source, *HEADERS]))
        if self.force or not built.exists() or built.stat().st_mtime < newest:
            arguments = [*flags, *target_flags, "-O3"]
            self.compiler.compile(
                [str(unit)], self.build_temp, include_dirs=["cext"], extra_postargs=arguments
            )
        return str(built)


class BuildWithKernelSources(build_py):
    """Put a copy of cext/ inside the installed package, where `twinclust show` reads it."""

    def run(self) -> None:
        super().run()
        self.copy_tree("cext", str(Path(self.build_lib, "twinclust", "cext")))


DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # annotations document the signature; `cdef` declares the C types
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
}

setup(
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"": ["*.pyx", "*.pxd", "*.html", "*.css", "py.typed"]},
    ext_modules=cythonize(
        [Extension("*", ["src/twinclust/**/*.pyx"], include_dirs=["cext"])],
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives=DIRECTIVES,
        include_path=["src"],
    ),
    cmdclass={"build_ext": BuildWithKernels, "build_py": BuildWithKernelSources},
)
