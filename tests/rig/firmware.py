"""Zephyr firmware, built for native_sim, on the virtual radio."""

import os
from pathlib import Path

import pytest

from rig.process import Process


def built(name):
    """The zephyr.exe that AGENTGATT_ZEPHYR_<name> names. Without it, the test is skipped."""
    variable = f"AGENTGATT_ZEPHYR_{name}"
    if variable not in os.environ:
        pytest.skip(f"NOT RUN on Zephyr: set {variable} to its zephyr.exe")
    return Path(os.environ[variable]).resolve(strict=True)


class Console(Process):
    """A device that shows its passkeys on its standard output."""

    def passkey(self):
        """Waits for the six digits that the device shows for the next pairing."""
        return self.expect(r"(?i)passkey.*?\b(\d{6})\b")[1]


class Firmware(Console):
    """Its flash is a file in `folder`: start it there again and it still has its bonds."""

    def __init__(self, executable, radio, folder, *args):
        # The C library would hold the console's lines back, since it is a pipe.
        command = ["stdbuf", "-oL", executable, f"--bt-dev={radio.socket}", *args]
        super().__init__("firmware", command, cwd=folder)
