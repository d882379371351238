"""Compiled source, with each line that still goes through Python marked, and those in inner loops explained.

A compiled line has no time of its own to measure. What it has is the C that it became, and in that every
call of the Python API can be seen. `cython -a` supplies that C; a C file is its own.
"""

import re
from html import unescape
from pathlib import Path

from twinclust.study.results import Listing, Measured
from twinclust.study.sources.colouring import Line, coloured
from twinclust.study.sources.definitions import Definition, definitions

# In Cython's annotation, a line's number and then the C made from it.
ANNOTATED = re.compile(
    r'<pre class="cython line[^>]*>[^<]*<span class="[^"]*">(\d+)</span>(?:(?!</pre>).)*</pre>\s*'
    r"<pre class='cython code[^>]*>(.*?)</pre>",
    re.DOTALL,
)
PYTHON_API = re.compile(r"\b(?:__Pyx_|__PYX_INC_|_?Py)\w+(?=\()")
# These run only when something has gone wrong, or cost next to nothing.
HARMLESS = re.compile(r"Err|Raise|Traceback|REF|RefNanny|GIL|_IsTrue|_mod_|_div_|_pow_|_abs|Py_ssize_t")
LOOP = re.compile(r"\s*(?:for|while)\b")

# The first pattern that a line's calls match: what the line does, and the cure in Cython.
PYTHON_USES = [
    (r"GetIter|Iter_Next", "loops over a Python object", "Loop over `range` with a typed counter."),
    (
        r"[GS]etItem|_[GS]ET_ITEM|GetSlice",
        "indexes a Python object",
        "Declare the array as a memoryview, such as `double[:, ::1]`, and its indices as `Py_ssize_t`.",
    ),
    (
        r"Call|GetAttr|GetModuleGlobal|Append",
        "looks up or calls a Python object",
        "Use a `cdef` function or `libc.math`, or move it out of the loop.",
    ),
    (r"PyNumber_|ObjC|CObj|Compare", "does arithmetic on Python objects", "Give each variable a C type."),
    (
        r"Py(?:Float|Long|Int|Index|Tuple|List)_|BuildValue",
        "turns numbers into Python objects, or back",
        "Give each variable a C type, and each `cdef` function a return type.",
    ),
    (r"MEMVIEW", "makes a memoryview slice, which counts references", "Index both axes: `points[i, j]`."),
]
C_CURE = "Take a pointer to the numbers once, before the loops, with the buffer protocol."
CHECKS = {
    "RaiseBufferIndexError": "checks each index. Once the code is right: `# cython: boundscheck=False`",
    "ZeroDivisionError": "checks for division by zero. Once the code is right: `# cython: cdivision=True`",
}
CLEAN = "No inner loop touches a Python object. What is left to gain is in the order of work: see the ladder."


def generated_c(annotation: Path) -> dict[int, str]:
    found = ANNOTATED.findall(annotation.read_text(encoding="utf-8"))
    return {int(number): unescape(re.sub(r"<[^>]*>", "", code)).rstrip() for number, code in found}


def loops_around(lines: list[Line]) -> dict[int, int]:
    """How many loops each line is in, going by indentation. A loop's first line is in it."""
    depths, open_loops = {}, list[int]()
    for line in lines:
        if line.code.strip(" \t{"):
            open_loops = [indent for indent in open_loops if indent < line.indent]
            open_loops += [line.indent] if LOOP.match(line.code) else []
            depths[line.number] = len(open_loops)
    return depths


def loop_depths(functions: list[Definition]) -> dict[int, int]:
    """As `loops_around`, but a function is also in every loop from which it is called."""
    own = {number: depth for each in functions for number, depth in loops_around(each.lines).items()}

    def called_at(callee: Definition, chain: tuple[Definition, ...]) -> int:
        depths = [
            own[line.number] + called_at(caller, (*chain, caller))
            for caller in functions
            if callee.name and caller not in chain
            for line in caller.lines
            if re.search(rf"\b{callee.word}\(", line.code)
        ]
        return max(depths, default=0)

    starts = {each: called_at(each, (each,)) for each in functions}
    return {line.number: own.get(line.number, 0) + starts[each] for each in functions for line in each.lines}


def python_calls(c_code: str) -> list[str]:
    return [name for name in PYTHON_API.findall(c_code) if not HARMLESS.search(name)]


def python_use(line: Line, c_code: str, objects: set[str], is_c: bool) -> str:
    """What a line does with Python objects, which of its variables are such, and the cure."""
    calls = " ".join(python_calls(c_code))
    uses = [(does, cure) for pattern, does, cure in PYTHON_USES if re.search(pattern, calls)]
    if not uses or line.code.lstrip().startswith(("raise ", "def ", "cdef ", "cpdef ")):
        return ""
    names = [f"`{name}`" for name in dict.fromkeys(re.findall(r"\w+", line.code)) if name in objects]
    untyped = f" No C type: {', '.join(names)}." if names else ""
    return f"Line {line.number}, in an inner loop, {uses[0][0]}.{untyped} {C_CURE if is_c else uses[0][1]}"


def listing(path: Path, annotation: Path | None) -> Listing:
    """A whole .pyx with its annotation, or a .c file."""
    lines = coloured(path.read_text(encoding="utf-8", errors="replace"), path.suffix)
    c_code = generated_c(annotation) if annotation else {line.number: line.code for line in lines}
    functions = definitions(lines, path.name)
    depths = loop_depths(functions)
    # One loop is mostly over iterations, where a NumPy call does no harm, unless there is no other.
    inner = max(1, min(2, max(depths.values(), default=0)))
    shown, checks = [], dict(CHECKS)
    for function in functions:
        whole = "\n".join(c_code.get(line.number, "") for line in function.lines)
        objects = set(re.findall(r"PyObject \*__pyx_v_(\w+)", whole))
        for line in function.lines:
            code, depth, remark = c_code.get(line.number, ""), depths[line.number], ""
            if depth >= inner and not (remark := python_use(line, code, objects, annotation is None)):
                due = [checks.pop(sign) for sign in list(checks) if sign in code]  # each is said once
                remark = " ".join(f"Line {line.number} {check}." for check in due)
            calls = len(python_calls(code))
            heat = (1.0 if depth >= inner else 0.2) if calls else 0.0
            cells = [str(depth or "") if line.code.strip() else "", str(calls or "")]
            shown.append(Measured(line, cells, heat, remark, code if annotation else ""))
    return Listing(path.name, ["loops", "Py calls"], shown)
