"""An AgentGATT host written on Bumble, sharing no code with the bridge or the firmware."""

import asyncio
import itertools
import json
import struct

from bumble import hci
from bumble.core import AdvertisingData
from bumble.device import Device, DeviceConfiguration
from bumble.gatt import GATT_CLIENT_CHARACTERISTIC_CONFIGURATION_DESCRIPTOR
from bumble.pairing import PairingConfig, PairingDelegate

from rig.peripheral import META, REQUEST, RESPONSE, SERVICE
from rig.process import PATIENCE

OFF, NOTIFY, INDICATE = range(3)


def frame(message):
    payload = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode()
    return struct.pack("<H", len(payload)) + payload


def tool_call(name, **arguments):
    return {"method": "tools/call", "params": {"name": name, "arguments": arguments}}


def text(reply):
    return reply["result"]["content"][0]["text"]


async def patiently(awaitable):
    return await asyncio.wait_for(awaitable, PATIENCE)


class Keyboard(PairingDelegate):
    def __init__(self, passkey, key_size):
        super().__init__(self.KEYBOARD_INPUT_ONLY, maximum_encryption_key_size=key_size)
        self.passkey = passkey

    async def get_number(self):
        return int(await asyncio.to_thread(self.passkey))


class Central:
    """One Bluetooth device, which keeps its bonds and handles from one connection to the next."""

    def __init__(self, transport, address):
        self.address = address
        config = DeviceConfiguration(address=hci.Address(address))
        self.device = Device.from_config_with_hci(config, transport.source, transport.sink)
        self.ids = itertools.count(1)
        self.peer = None
        self.handles = {}

    async def scan(self):
        """The next advertisement that has the service, with its scan response."""
        found = asyncio.Queue()
        complete = AdvertisingData.COMPLETE_LIST_OF_128_BIT_SERVICE_CLASS_UUIDS

        def on_advertisement(advertisement):
            if SERVICE in (advertisement.data.get(complete) or []):
                found.put_nowait(advertisement)

        self.device.on("advertisement", on_advertisement)
        await self.device.start_scanning()
        advertisement = await patiently(found.get())
        await self.device.stop_scanning()
        self.device.remove_listener("advertisement", on_advertisement)
        return advertisement

    async def connect(self, mtu=247):
        self.peer = self.peer or (await self.scan()).address
        self.connection = await self.device.connect(self.peer, timeout=PATIENCE)
        self.gatt = self.connection.gatt_client
        self.gone = asyncio.Event()
        self.connection.on("disconnection", lambda _, gone=self.gone: gone.set())
        self.fragments = []
        self.inbox = asyncio.Queue()
        self.received = b""
        if not self.handles:
            await self.discover()
        for subscribers in self.gatt.notification_subscribers, self.gatt.indication_subscribers:
            subscribers[self.handles[RESPONSE]] = {self.on_fragment}
        if mtu > 23:
            await self.gatt.request_mtu(mtu)

    async def discover(self):
        (service,) = await self.gatt.discover_service(SERVICE)
        found = {each.uuid: each for each in await service.discover_characteristics()}
        self.handles = {uuid: found[uuid].handle for uuid in (META, REQUEST, RESPONSE)}
        await found[RESPONSE].discover_descriptors()
        ccc = found[RESPONSE].get_descriptor(GATT_CLIENT_CHARACTERISTIC_CONFIGURATION_DESCRIPTOR)
        self.ccc = ccc.handle

    async def disconnect(self):
        await self.connection.disconnect()

    async def pair(self, passkey=None, *, secure=True, bonding=True, key_size=16):
        """Types what the function `passkey` returns, or without one uses Just Works."""
        self.device.pairing_config_factory = lambda _: PairingConfig(
            sc=secure,
            mitm=passkey is not None,
            bonding=bonding,
            delegate=Keyboard(passkey, key_size) if passkey else PairingDelegate(),
            identity_address_type=PairingConfig.AddressType.RANDOM,
        )
        await patiently(self.connection.pair())

    async def reconnect(self, mtu=247):
        await self.connect(mtu)
        await patiently(self.connection.encrypt())

    async def subscribe(self, mode=NOTIFY):
        await self.gatt.write_value(self.ccc, struct.pack("<H", mode), with_response=True)

    def stall(self):
        """Stops confirming indications, until the function that it returns is called."""
        held = []
        self.gatt.send_confirmation = held.append

        def resume():
            del self.gatt.send_confirmation
            for confirmation in held:
                self.gatt.send_confirmation(confirmation)

        return resume

    async def read(self, uuid):
        return await self.gatt.read_value(self.handles[uuid])

    async def write(self, data, *, acknowledged=False, size=None):
        """In pieces of `size`. Those beyond the MTU become long writes."""
        size = size or min(self.gatt.mtu - 3, 512)
        for start in range(0, len(data), size):
            piece = data[start : start + size]
            await self.gatt.write_value(self.handles[REQUEST], piece, acknowledged)

    def on_fragment(self, fragment):
        self.fragments.append(fragment)
        self.received += fragment
        size = int.from_bytes(self.received[:2], "little")
        if len(self.received) >= size + 2:
            # Each frame starts a fragment, so anything after it fails to parse.
            self.inbox.put_nowait(self.received[2:])
            self.received = b""

    async def receive(self):
        return json.loads(await patiently(self.inbox.get()))

    async def send(self, message, **how):
        """Sends a request, and returns its id."""
        request = next(self.ids)
        await self.write(frame({"id": request, **message}), **how)
        return request

    async def reply(self, request):
        """The next message that is no notification, which must answer `request`."""
        while "method" in (message := await self.receive()):
            pass
        assert message.get("id") == request, message
        return message

    async def ask(self, message, **how):
        return await self.reply(await self.send(message, **how))

    async def call(self, name, **arguments):
        return text(await self.ask(tool_call(name, **arguments)))

    async def ping(self):
        assert (await self.ask({"method": "ping"}))["result"] == {}

    async def start_move(self):
        """Starts a move of 100 seconds, and returns its id once it has reported progress."""
        message = tool_call("motor.step.move", steps=100_000)
        message["params"]["_meta"] = {"progressToken": "move"}
        request = await self.send(message)
        while (await self.receive())["method"] != "notifications/progress":
            pass
        return request

    async def cancel(self, request):
        params = {"requestId": request}
        await self.write(frame({"method": "notifications/cancelled", "params": params}))

    async def motor(self):
        params = {"uri": "agentgatt:///motor/state"}
        reply = await self.ask({"method": "resources/read", "params": params})
        return json.loads(reply["result"]["contents"][0]["text"])
