"""Our end of the child process: send it a request, and turn a raise, a crash or a hang into a sentence."""

import os
import pickle
import re
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any

import cloudpickle

SCRIPT = Path(__file__).with_name("child.py")
# The child ends itself when its time is up, and says where it was. It is killed if it is this much later.
GRACE = 5.0
LONGEST_WAIT = 86_400.0
MOST_BYTES_READ = 20_000
# How faulthandler names a line.
FRAME = re.compile(r'File "(.*)", line (\d+)')
CAUSES = {
    "SIGSEGV": "a segmentation fault: it read or wrote memory outside its arrays",
    "SIGBUS": "a bus error: it read or wrote memory outside its arrays",
    "SIGFPE": "a division of whole numbers by zero",
    "SIGABRT": "an abort, as when it has written past the end of its own memory",
    "SIGKILL": "the system killed it, as it does when memory runs out",
}


class Failure(Exception):
    """The function gave no answer. `cause` is the name of what it raised, or "crash" or "hang"."""

    def __init__(self, sentence: str, cause: str, printed: str = "") -> None:
        super().__init__(sentence)
        self.cause, self.printed = cause, printed


class Child:
    """A running child.py. Line numbers in its failures are those of the file named `source`."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.folder = TemporaryDirectory(ignore_cleanup_errors=True)
        # What it prints, and faulthandler's account of a hang or a crash.
        self.log = Path(self.folder.name, "printed").open("w+b", buffering=0)  # noqa: SIM115
        self.last_words = Path(self.folder.name, "last words")
        self.last_words.touch()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-B", "-u", "-X", "utf8", SCRIPT, self.last_words],
            # Idle OpenMP threads must sleep: spinning, they would slow whoever is timed next.
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            start_new_session=True,  # so that whatever it starts can be ended with it
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def ask(self, seconds: float, method: str, *arguments: Any) -> Any:
        """Call a method of the child's `Host`."""
        assert self.process.stdin and self.process.stdout
        seconds = min(seconds, LONGEST_WAIT)
        request = pickle.dumps((seconds, cloudpickle.dumps((method, arguments))))
        self.log.truncate(self.log.seek(0))
        backstop = Timer(seconds + GRACE, self.kill)
        backstop.start()
        try:
            self.process.stdin.write(request)
            self.process.stdin.flush()
            value, error = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.process.wait()
            raise self.death(seconds) from None
        except KeyboardInterrupt:
            self.kill()
            raise
        finally:
            backstop.cancel()
        if error:
            kind, message, frames = error
            sentence = f"it raised {kind}: {message:.300}".removesuffix(": ") + self.line(reversed(frames))
            raise Failure(sentence, kind, self.printed())
        return value

    def death(self, seconds: float) -> Failure:
        printed, last_words = self.printed(), self.last_words.read_text(errors="replace")
        line, status = self.line(FRAME.findall(last_words)), self.process.returncode
        if last_words.startswith("Timeout"):
            return Failure(f"it gave no answer in {seconds:.3g} s{line}", "hang", printed)
        if status >= 0:
            return Failure(f"it ended its process, with status {status}{line}", "crash", printed)
        cause = CAUSES.get(signal.Signals(-status).name, signal.strsignal(-status))
        return Failure(f"it crashed{line}, with {cause}", "crash", printed)

    def line(self, innermost_first: Iterable[tuple[str, Any]]) -> str:
        lines = (f" (line {line})" for file, line in innermost_first if Path(file).name == self.source)
        return next(lines, "")

    def printed(self) -> str:
        """The end of what the last request printed."""
        self.log.seek(max(0, self.log.seek(0, os.SEEK_END) - MOST_BYTES_READ))
        return self.log.read().decode(errors="replace")

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        self.kill()
        for stream in (self.process.stdin, self.process.stdout, self.log):
            with suppress(BrokenPipeError):
                assert stream
                stream.close()
        self.folder.cleanup()
