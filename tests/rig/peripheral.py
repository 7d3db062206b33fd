"""A Bumble peripheral that relays AgentGATT's characteristics to `agentgatt sim --listen`.

Like the Zephyr port, it pairs by showing a passkey, with LE Secure Connections, and serves only
an authenticated link.

Usage: peripheral TRANSPORT SIMULATOR_PORT KEY_FILE NAME ADDRESS [OPTION...]

--private gives it a resolvable address. The faults are --without-service,
--without-write-command, --foreign-meta and --just-works.
"""

import asyncio
import contextlib
import json
import struct
import sys

from bumble import data_types, hci
from bumble.core import UUID, AdvertisingData
from bumble.device import Device, DeviceConfiguration
from bumble.gatt import (
    GATT_CLIENT_CHARACTERISTIC_CONFIGURATION_DESCRIPTOR,
    Characteristic,
    CharacteristicValue,
    Descriptor,
    Service,
)
from bumble.keys import JsonKeyStore
from bumble.pairing import PairingConfig, PairingDelegate
from bumble.transport import open_transport

SERVICE, META, REQUEST, RESPONSE = (
    UUID(f"E2C56DB5-DFFB-48D2-B060-D0F5A71096E{n}") for n in range(4)
)
Can = Characteristic.Properties
AUTHENTICATED = Characteristic.WRITEABLE | Characteristic.WRITE_REQUIRES_AUTHENTICATION


class Display(PairingDelegate):
    def __init__(self):
        super().__init__(PairingDelegate.IoCapability.DISPLAY_OUTPUT_ONLY)

    async def confirm(self, auto=False):
        """Bumble takes any encrypted link for authenticated, so Just Works is refused here."""
        return False

    async def display_number(self, number, digits):
        print(f"passkey {number:0{digits}}")


async def read_meta(port):
    """On TCP, which has no characteristics, Meta comes with the reply to `initialize`."""
    client = {"name": "peripheral", "version": "1"}
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    request = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with contextlib.closing(writer):
        writer.write(struct.pack("<H", len(request)) + request.encode())
        (length,) = struct.unpack("<H", await reader.readexactly(2))
        reply = json.loads(await reader.readexactly(length))
    return json.dumps(reply["result"]["_meta"]["agentgatt/meta"]).encode()


class Relay:
    """Gives each Bluetooth connection a TCP connection, and ends each with the other."""

    def __init__(self, device, port, meta, options):
        self.device = device
        self.port = port
        self.simulator = None
        self.response = Characteristic(RESPONSE, Can.READ | Can.NOTIFY, "READABLE", b"")
        self.response.descriptors = [
            Descriptor(
                GATT_CLIENT_CHARACTERISTIC_CONFIGURATION_DESCRIPTOR,
                Characteristic.READABLE | AUTHENTICATED,
                device.gatt_server.make_descriptor_value(self.response),
            )
        ]
        request = Characteristic(
            REQUEST,
            Can.WRITE | (0 if "--without-write-command" in options else Can.WRITE_WITHOUT_RESPONSE),
            AUTHENTICATED,
            CharacteristicValue(write=lambda _, data: self.simulator.write(data)),
        )
        meta = Characteristic(META, Can.READ | Can.NOTIFY, "READABLE", meta)
        self.service = Service(SERVICE, [meta, request, self.response])

    async def serve_one_connection(self):
        replies, self.simulator = await asyncio.open_connection("127.0.0.1", self.port)
        connected = asyncio.get_running_loop().create_future()
        self.device.once(Device.EVENT_CONNECTION, connected.set_result)
        await self.device.start_advertising(
            advertising_data=bytes(
                AdvertisingData(
                    [
                        data_types.Flags(AdvertisingData.Flags(0x06)),  # discoverable, LE only
                        data_types.CompleteListOf128BitServiceUUIDs([SERVICE]),
                    ]
                )
            ),
            scan_response_data=bytes(
                AdvertisingData([data_types.CompleteLocalName(self.device.name)])
            ),
            advertising_interval_min=200,
            advertising_interval_max=200,
        )
        print("advertising")
        connection = await connected
        connection.once(connection.EVENT_DISCONNECTION, lambda _: self.simulator.close())
        print("connected")
        while data := await replies.read(4096):
            size = min(connection.att_mtu - 3, 512)
            for start in range(0, len(data), size):
                fragment = data[start : start + size]
                await self.device.notify_subscriber(connection, self.response, fragment)
        if not self.simulator.is_closing():
            await connection.drain()
            await connection.disconnect()
        print("disconnected")


def announce_kinds_of_write(server):
    """Prints a line whenever the central changes between write requests and write commands."""
    last = None

    def announcing(kind):
        handle = getattr(server, f"on_att_write_{kind}")

        def on_write(*args):
            nonlocal last
            if last != kind:
                print(f"write {kind}s")
            last = kind
            return handle(*args)

        return on_write

    server.on_att_write_request = announcing("request")
    server.on_att_write_command = announcing("command")


async def main(transport, port, key_file, name, address, *options):
    async with await open_transport(transport) as (source, sink):
        config = DeviceConfiguration(name=name, address=hci.Address(address))
        config.le_privacy_enabled = "--private" in options
        config.irk = bytes(hci.Address(address)).ljust(16)
        device = Device.from_config_with_hci(config, source, sink)
        device.keystore = JsonKeyStore(address, key_file)
        delegate = PairingDelegate if "--just-works" in options else Display
        device.pairing_config_factory = lambda _: PairingConfig(
            delegate=delegate(), identity_address_type=PairingConfig.AddressType.RANDOM
        )
        meta = b'{"protocol":"other"}' if "--foreign-meta" in options else await read_meta(port)
        relay = Relay(device, port, meta, options)
        if "--without-service" not in options:
            device.add_service(relay.service)
        announce_kinds_of_write(device.gatt_server)
        await device.power_on()
        while True:
            await relay.serve_one_connection()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
