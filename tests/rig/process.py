"""A child process whose output a test can wait for."""

import os
import queue
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

# Seconds to wait for something that must happen. Long, because the machine may be busy.
PATIENCE = 90
TESTS = Path(__file__).resolve().parent.parent


def module(name, *args):
    """The command that runs one of the rig's modules as a program. Run it in `TESTS`."""
    return [sys.executable, "-u", "-m", f"rig.{name}", *args]


class Process:
    """Runs until `stop`, or the end of a `with` block.

    Its output is echoed under `name`, so pytest shows it beside a failure.
    """

    def __init__(self, name, command, **options):
        self.name = name
        self.lines = []
        self._unread = queue.SimpleQueue()
        self._child = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,
            **options,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self._child.stdout as output:
            for line in output:
                print(f"[{self.name}] {line}", end="")
                self.lines.append(line)
                self._unread.put(line)
        self._unread.put(None)

    def expect(self, pattern, timeout=PATIENCE):
        """The match in the next line that has `pattern`. Each line is offered once."""
        deadline = time.monotonic() + timeout
        while True:
            try:
                line = self._unread.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                raise TimeoutError(f"{self.name} did not print {pattern!r}") from None
            if line is None:
                self._unread.put(None)
                raise EOFError(f"{self.name} ended without printing {pattern!r}")
            if match := re.search(pattern, line):
                return match

    def type(self, line):
        print(line, file=self._child.stdin, flush=True)

    def wait(self):
        """The exit status, once all output is in `lines`."""
        status = self._child.wait(PATIENCE)
        self._reader.join(PATIENCE)
        return status

    def stop(self):
        """Ends the process and its children without warning, as a power cut would."""
        if self._child.returncode is None:
            os.killpg(self._child.pid, signal.SIGKILL)
        self.wait()
        self._child.stdin.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
