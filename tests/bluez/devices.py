"""The demo device in its two forms, each with a power switch and a memory for bonds."""

import contextlib

from rig.firmware import Console, Firmware
from rig.listeners import Simulator
from rig.process import TESTS, module


class Device(contextlib.ExitStack):
    """Starts switched off. `program` is the command or the firmware that it runs."""

    def __init__(self, program, radio, folder):
        super().__init__()
        self.program = program
        self.radio = radio
        self.folder = folder
        self.console = None

    def switch_off(self):
        self.close()

    def lose_bonds(self, *options):
        """As after an erase of its flash."""
        self.switch_off()
        (self.folder / self.bonds).unlink()
        self.switch_on(*options)


class BumbleDevice(Device):
    name = "Bumble demo"
    bonds = "keys.json"

    def __init__(self, *args, address="F0:F1:F2:F3:F4:F5"):
        super().__init__(*args)
        self.address = address

    def switch_on(self, *options):
        port = self.enter_context(Simulator(self.program)).port
        keys = self.folder / self.bonds
        command = module("peripheral", self.radio.transport, port, keys, self.name, self.address)
        self.console = self.enter_context(Console("peripheral", [*command, *options], cwd=TESTS))
        self.console.expect("advertising")


class ZephyrDevice(Device):
    name = "AgentGATT demo"
    bonds = "flash.bin"
    # The firmware takes its controller's address. The guest has the one before this.
    address = "DA:4C:10:DE:17:01"

    def switch_on(self):
        # A controller that has only just left may not have given the address back yet.
        for _ in range(10):
            self.console = self.enter_context(Firmware(self.program, self.radio, self.folder))
            if self.console.expect(r"Identity: (\S+)")[1] == self.address:
                self.console.expect("Advertising as")
                return
            self.switch_off()
        raise RuntimeError(f"another controller keeps the address {self.address}")
