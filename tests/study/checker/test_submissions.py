"""Loading, building and calling a learner's file, whatever it does."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from twinclust.study import find_pair
from twinclust.study.checker import BuildError, Failure, Submission, building, examine, submission

NEAREST = find_pair("nearest_centres")
GIVEN = {"points": np.array([[0.0], [9.0]]), "centres": np.array([[8.0], [1.0]])}
IN_C = """#include <Python.h>
static PyObject *f(PyObject *module, PyObject *args) {
    Py_buffer a, b;
    if (!PyArg_ParseTuple(args, "y*y*", &a, &b)) return NULL;
    volatile double *points = a.buf;
    BODY
    return Py_BuildValue("[ii]", 1, 0);
}
static PyMethodDef methods[] = {{"f", f, METH_VARARGS}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "kernel", NULL, 0, methods};
PyMODINIT_FUNC PyInit_kernel(void) { return PyModuleDef_Init(&module); }
"""


@pytest.fixture
def write(tmp_path):
    def write(source, name="mine.py"):
        (tmp_path / name).write_text(source)
        return f"{tmp_path / name}:f"

    return write


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(submission, "PATIENCE", 0.5)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("1 / 0", "raised ZeroDivisionError: division by zero (line 3)"),
        ("raise SystemExit(0)", "raised SystemExit"),
        ("input()", "raised EOFError"),
        ("os._exit(0)", "ended its process"),
        ("ctypes.string_at(0)", "crashed (line 3), with a segmentation fault"),
        ("while True: print('still here')", "no answer in 0.5 s"),
        ("os.read(os.pipe()[0], 1)", "no answer in 0.5 s (line 3)"),
    ],
)
def test_any_way_of_not_answering_is_a_verdict_with_the_input(write, impatient, body, words):
    report = examine(NEAREST, write(f"import ctypes, os\ndef f(a, b):\n    {body}"))
    assert report.broken == ["basics"] and words in report.example.difference
    assert "points = [[" in str(report) and len(str(report)) < 5000


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("while (points[0] == points[0]);", "no answer"),
        ("points[a.len / 8];", "outside"),
        ("points[-1];", "outside"),
    ],
)
def test_c_that_loops_for_ever_or_reads_out_of_bounds_is_a_verdict(write, impatient, body, words):
    report = examine(NEAREST, write(IN_C.replace("BODY", body), "mine.c"))
    assert words in report.example.difference and not report.can_race


def test_a_hang_on_one_rule_leaves_the_others_to_be_judged(write, impatient):
    source = "from twinclust import reference\ndef f(a, b):\n    while len(a) > 99: pass\n"
    report = examine(NEAREST, write(source + "    return reference.nearest_centres(a, b)"))
    assert [each.rule for each in report.findings if not each.is_kept] == ["many rows"]


def test_prints_stay_out_of_our_output_and_are_shown_with_the_failing_input(write, capfd):
    report = examine(NEAREST, write("def f(a, b):\n    print('rows:', len(a))"))
    assert capfd.readouterr() == ("", "") and "rows: 3" in str(report)


@pytest.mark.parametrize(
    ("source", "given"),
    [
        ("def f(a, b): return [1, 0]", "lists"),
        ("import numpy\ndef f(a, b): return [1, 0]", "NumPy arrays"),
        ("def f(a, b): return [a.ndim - 1, 0]", "NumPy arrays"),
        ("import numpy\ndef f(a, b): a.append(0); return [1, 0]", "lists"),
        ("import kernel\ndef f(a, b): return kernel.f(a, b)", "NumPy arrays"),
    ],
)
def test_a_file_gets_what_it_can_take(write, source, given, tmp_path):
    module = building.build(Path(write(IN_C.replace("BODY", ""), "kernel.c").removesuffix(":f")))
    (tmp_path / module.name).write_bytes(module.read_bytes())
    with Submission(write(source), NEAREST) as yours:
        assert (yours.given, yours.call(GIVEN).result) == (given, [1, 0])


def test_options_go_by_name_or_synonym_and_with_the_references_defaults(write):
    source = (
        "def f(X, C, n_iter, tol=1e-4, *, sample_weight='own', verbose=0): return n_iter, tol, sample_weight"
    )
    with Submission(write(source), find_pair("lloyd")) as yours:
        assert yours.call(GIVEN).result == (300, 0.0, "own")
        assert yours.call(GIVEN | {"max_iter": 2, "metric": "cosine"}).result == (2, 0.0, "own")
        assert "verbose" in yours.binding.notes[0]


def test_a_call_after_a_crash_gets_a_new_process_and_none_outlives_the_block(write):
    with Submission(
        write("import os\ndef f(a, b): return os.abort() if len(a) == 1 else 7"), NEAREST
    ) as yours:
        with pytest.raises(Failure, match="abort"):
            yours.call(GIVEN | {"points": np.zeros((1, 1))})
        assert yours.call(GIVEN).result == 7
        process = yours.child.process
    assert process.poll() is not None


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("mine.txt", "", "expected FILE.py:FUNCTION"),
        ("mine.py", "f = 1", "no function called f"),
        ("mine.py", "def f(:", "SyntaxError"),
        ("mine.py", "\nimport absent_module", r"\(line 2\)"),
        ("mine.py", "import os; os.abort()", "cannot load"),
        ("mine.py", "def f(only): pass", r"nearest_centres\(points, centres\)"),
        ("mine.py", "def f(a, b, c): pass", "c is not one of its options"),
        ("mine.c", "int f(void);", "no function PyInit_mine"),
    ],
)
def test_a_file_that_cannot_be_called_gets_one_line(write, name, source, words):
    with pytest.raises(ValueError, match=words) as caught:
        examine(NEAREST, write(source, name))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "source", "place"),
    [("my-own.pyx", "def f(a, b):\n    cdef int x = +", "my_own.pyx:2:"), ("kernel.c", IN_C, "kernel.c:6:")],
)
def test_the_compilers_complaint_is_shown_plainly(write, name, source, place):
    with pytest.raises(BuildError) as caught:
        examine(NEAREST, write(source, name))
    message = str(caught.value)
    assert message.startswith(f"{name} does not compile:\n") and place in message
    assert "Traceback" not in message and "-ffp-contract" not in message


def test_a_missing_compiler_is_named(write, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(BuildError, match="No C compiler"):
        examine(NEAREST, write(IN_C, "mine.c"))


def test_a_build_is_kept_until_the_file_or_a_header_changes(write, monkeypatch):
    address = write(
        '#include "answer.h"\n' + IN_C.replace("BODY", "return PyLong_FromLong(ANSWER);"), "mine.c"
    )

    def answer(header):
        write(header, "answer.h")
        with Submission(address, NEAREST) as yours:
            return yours.call(GIVEN).result

    assert [answer("#define ANSWER 1"), answer("#define ANSWER 2")] == [1, 2]
    monkeypatch.setattr(building, "compile_into", None)
    assert answer("#define ANSWER 1") == 1


def test_cython_is_timed_as_written():
    address = str(Path(__file__).with_name("textbook") / "in_cython.pyx:one_centre_too_many")
    for checked in (False, True):
        with Submission(address, NEAREST, checked) as yours:
            assert ("RaiseBufferIndexError" in yours.annotation.with_suffix(".c").read_text()) == checked


def test_python_is_checked_with_no_compiled_twin():
    script = """
import sys; sys.modules["twinclust.fast"] = None
from twinclust.study.checker import examine
print(examine("dbscan", sys.argv[1] + ":dbscan").verdict, examine("lloyd", sys.argv[1] + ":kmeans").verdict)
"""
    file = Path(__file__).with_name("textbook") / "in_python.py"
    done = subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)
    assert done.stdout == "identical right by another convention\n", done.stderr
