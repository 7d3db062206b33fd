"""The shell of the firmware in fixture/."""

import asyncio
import json
import re

from firmware.central import patiently
from rig.firmware import Firmware

PASSKEY = 271828


class Fixture(Firmware):
    def passkey(self):
        return PASSKEY

    def run(self, command):
        """Runs `fixture COMMAND`, and returns what its function did."""
        self.type(f"fixture {command}")
        return int(self.expect(r"result (-?\d+)")[1])

    def allow_pairing(self, ms=600_000):
        assert self.run(f"allow {PASSKEY} {ms}") == 0

    def state(self):
        self.type("fixture state")
        counts = self.expect(r"state (runs=.*)")[1]
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", counts)}

    async def reaches(self, **counts):
        """Waits until `state` has these counts."""

        async def poll():
            while not counts.items() <= (await asyncio.to_thread(self.state)).items():
                await asyncio.sleep(0.05)

        await patiently(poll())

    def message(self):
        """The next message that `agentgatt call` prints."""
        return json.loads(self.expect(r'\{"jsonrpc".*\}')[0])
