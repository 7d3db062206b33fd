"""A virtual radio, on which each connection to a Unix socket gets a Bluetooth controller.

The controllers are rootcanal's. It listens on every address, so it runs in a network namespace
of its own, where this module, run as a program, relays the socket to it. There is no radio timing.
"""

import asyncio
import contextlib
import struct
import subprocess
import sys

from bumble import hci
from bumble.transport.common import PacketParser
from rootcanal.binaries import get_package_binary_resource_path

from rig.process import TESTS, Process, module

HCI_PORT = 6402
# Linux sends this once a link is encrypted, and rootcanal 1.10 aborts on it.
WRITE_AUTHENTICATED_PAYLOAD_TIMEOUT = bytes([hci.HCI_COMMAND_PACKET, 0x7C, 0x0C])
# Linux drops reports until it has noted that a scan began. In a slow guest that can be the only
# report that the duplicate filter lets through.
EXTENDED_SCAN_ENABLE = bytes([hci.HCI_COMMAND_PACKET, 0x42, 0x20])
LE_EVENT = bytes([hci.HCI_EVENT_PACKET, hci.HCI_LE_META_EVENT])
RSSI_OFFSET = 18  # in an event with one extended advertising report


class Radio(Process):
    """Each controller takes the lowest public address that is free."""

    def __init__(self, folder):
        self.socket = folder / "hci"
        self.transport = f"unix:{self.socket}"  # for bumble.transport.open_transport
        unshare = ["unshare", "--map-root-user", "--net"]
        super().__init__("radio", unshare + module("radio", self.socket), cwd=TESTS)
        self.expect("on the air")


class CommandFilter:
    """Passes a host's packets to its controller, but for the two commands above."""

    def __init__(self, host, controller):
        self.host = host
        self.controller = controller

    def on_packet(self, packet):
        if packet.startswith(WRITE_AUTHENTICATED_PAYLOAD_TIMEOUT):
            opcode, handle = packet[1:3], packet[4:6]
            complete = bytes([hci.HCI_EVENT_PACKET, hci.HCI_COMMAND_COMPLETE_EVENT, 6, 1])
            self.host.write(complete + opcode + bytes([hci.HCI_SUCCESS]) + handle)
        elif packet.startswith(EXTENDED_SCAN_ENABLE):
            self.controller.write(packet[:5] + bytes([False]) + packet[6:])  # no duplicate filter
        else:
            self.controller.write(packet)


class EventFilter:
    """Passes a controller's packets to its host, with a steady signal strength.

    Rootcanal's runs through every value, and BlueZ takes a device at 0 dBm for one not heard.
    """

    def __init__(self, host):
        self.host = host

    def on_packet(self, packet):
        if (
            packet.startswith(LE_EVENT)
            and packet[3] == hci.HCI_LE_EXTENDED_ADVERTISING_REPORT_EVENT
        ):
            packet = bytearray(packet)
            struct.pack_into("b", packet, RSSI_OFFSET, -50)
        self.host.write(packet)


async def pump(reader, sink, onward):
    parser = PacketParser(sink)
    with contextlib.closing(onward), contextlib.suppress(ConnectionError):
        while data := await reader.read(65536):
            parser.feed_data(data)


async def relay(from_host, host):
    from_controller, controller = await asyncio.open_connection("127.0.0.1", HCI_PORT)
    await asyncio.gather(
        pump(from_host, CommandFilter(host, controller), controller),
        pump(from_controller, EventFilter(host), host),
    )


async def main(socket):
    # Without quickack, rootcanal's small writes each wait 40 ms for an acknowledgement.
    loopback = "link set lo up\nroute replace local 127.0.0.1 dev lo table local quickack 1\n"
    subprocess.run(["ip", "-batch", "-"], input=loopback, text=True, check=True)
    rootcanal = await asyncio.create_subprocess_exec(
        get_package_binary_resource_path("rootcanal"),
        f"--hci_port={HCI_PORT}",
        stdout=subprocess.DEVNULL,
    )
    while not subprocess.check_output(["ss", "-Hltn", f"sport = {HCI_PORT}"]):
        await asyncio.sleep(0.05)
    async with await asyncio.start_unix_server(relay, socket):
        print("on the air")
        sys.exit(f"rootcanal ended with status {await rootcanal.wait()}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
