"""Files are written whole, over nothing but our own output, and leave no debris."""

import errno
import signal
import subprocess
import sys

import pytest

from twinclust.files import MARK, WriteError, whole_file, write_text

PAGE = "<!doctype html>\n<html>\n<title>4 segments · twinclust</title>"
MODEL = '{\n "format": "twinclust segments",\n "version": 1}'


@pytest.mark.parametrize(
    ("name", "old"), [("a.html", PAGE), ("a.json", MODEL), ("a.png", f"PNG {MARK}"), ("a.csv", "")]
)
def test_our_own_output_is_replaced(tmp_path, name, old):
    write_text(tmp_path / name, old)
    write_text(tmp_path / name, "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("package.json", '{"name": "twinclust demo"}'),
        ("notes.html", f"<!doctype html><title>On twinclust</title>{MARK}"),
        ("photo.png", "PNG"),
    ],
)
def test_any_other_file_is_replaced_only_by_force(tmp_path, name, old):
    path = tmp_path / name
    path.write_text(old)
    with pytest.raises(WriteError, match="--force"):
        write_text(path, "new")
    assert path.read_text() == old
    write_text(path, "new", force=True)
    assert path.read_text() == "new"


def test_an_input_is_never_replaced(tmp_path):
    (tmp_path / "in.json").write_text(MODEL)
    (tmp_path / "out.json").hardlink_to(tmp_path / "in.json")
    with pytest.raises(WriteError, match="the input"):
        write_text(tmp_path / "out.json", "new", force=True, inputs=[tmp_path / "in.json"])


def test_a_file_saved_meanwhile_survives(tmp_path):
    path = tmp_path / "a.html"
    with pytest.raises(WriteError, match="--force"), whole_file(path):
        path.write_text("mine")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_full_disk_gives_one_line_and_keeps_the_old_file(tmp_path):
    write_text(tmp_path / "a.json", MODEL)
    with pytest.raises(WriteError, match=r"a\.json: No space"), whole_file(tmp_path / "a.json") as scratch:
        scratch.with_name("temporary").write_text("rows")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == [MODEL]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_being_terminated_gives_one_line_and_no_debris(tmp_path):
    script = """
import signal, sys
from twinclust.files import whole_file
with whole_file(sys.argv[1] + "/a.html"), whole_file(sys.argv[1] + "/a.csv") as scratch:
    scratch.write_text("rows")
    signal.raise_signal(signal.SIGTERM)
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert done.returncode and done.stderr.count("\n") == 1 and "SIGTERM" in done.stderr
    assert not list(tmp_path.iterdir())
