"""The setup.py of a learner's file, which building.py runs: SOURCE INCLUDE_FOLDER [COMPILER_FLAG]..."""

import sys
from pathlib import Path

import numpy as np
from setuptools import Distribution, Extension
from setuptools.errors import BaseError, CCompilerError


def compile_module(source: Path, folder: str, flags: list[str]) -> None:
    extension = Extension(source.stem, [str(source)], include_dirs=[".", folder, np.get_include()])
    if source.suffix == ".pyx":
        from Cython.Build import cythonize
        from Cython.Compiler.Errors import CompileError

        try:
            [extension] = cythonize([extension], language_level=3, annotate=True, quiet=True)
        except CompileError:
            sys.exit(1)  # Cython has printed why
    # A file's own `# distutils:` flags come last, and so have the last word.
    extension.extra_compile_args = [*flags, *extension.extra_compile_args]
    extension.extra_link_args = [*(flag for flag in flags if flag == "-fopenmp"), *extension.extra_link_args]
    distribution = Distribution({"ext_modules": [extension]})
    distribution.get_command_obj("build_ext").build_lib = "."
    try:
        distribution.run_command("build_ext")
    except (BaseError, CCompilerError) as error:
        missing = isinstance(error.__context__, FileNotFoundError) or "No such file" in str(error)
        sys.exit("No C compiler was found: install gcc or clang, or name one in CC." if missing else 1)


if __name__ == "__main__":
    compile_module(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
