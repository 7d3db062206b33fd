"""The bridge's forwarding, written plainly on the official Python SDK, to be timed beside it.

It does only what the benchmark asks for. It has no policy, time limits, window or reconnection,
lists the devices' tools once, and answers over HTTP with JSON, which is the SDK's quicker way.
"""

import argparse
import asyncio
import itertools
import json
import os
import socket
import sys
import tty
import zlib

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

HELLO, TO_DEVICE, WELCOME, TO_HOST = b"\x01", b"\x02", b"\x81", b"\x82"


class Tcp:
    async def open(self, address):
        host, port = address.rsplit(":", 1)
        self.reader, self.writer = await asyncio.open_connection(host, int(port))

    def send(self, message):
        self.writer.write(len(message).to_bytes(2, "little") + message)

    async def receive(self):
        length = int.from_bytes(await self.reader.readexactly(2), "little")
        return await self.reader.readexactly(length)


class Serial:
    """The frames of docs/serial.md, with no polls."""

    async def open(self, path):
        loop, port = asyncio.get_running_loop(), os.open(path, os.O_RDWR | os.O_NOCTTY)
        tty.setraw(port)
        self.reader, self.token = asyncio.StreamReader(), os.urandom(4)
        protocol = asyncio.StreamReaderProtocol(self.reader)
        await loop.connect_read_pipe(lambda: protocol, os.fdopen(port, "rb", 0))
        output = os.fdopen(os.dup(port), "wb", 0)
        self.writer, _ = await loop.connect_write_pipe(asyncio.Protocol, output)
        self.send(b"", HELLO)
        self.token = await self.receive(WELCOME)

    def send(self, body, kind=TO_DEVICE):
        frame, stuffed = kind + self.token + body, b""
        for run in (frame + checksum(frame)).split(b"\0"):
            while len(run) >= 254:
                stuffed, run = stuffed + b"\xff" + run[:254], run[254:]
            stuffed += bytes([len(run) + 1]) + run
        self.writer.write(b"\0" + stuffed + b"\0")

    async def receive(self, kind=TO_HOST):
        while True:
            stuffed, frame, at = (await self.reader.readuntil(b"\0"))[:-1], bytearray(), 0
            while at < len(stuffed):
                code = stuffed[at]
                frame += stuffed[at + 1 : at + code]
                at += code
                if code < 255 and at < len(stuffed):
                    frame.append(0)
            if frame[:5] == kind + self.token and frame[-4:] == checksum(frame[:-4]):
                return frame[5:-4]


def checksum(frame):
    return zlib.crc32(frame).to_bytes(4, "little")


class Device:
    """One link, with any number of requests in flight."""

    async def connect(self, address):
        scheme, place = address.split(":", 1)
        self.link = {"tcp": Tcp, "serial": Serial}[scheme]()
        await self.link.open(place)
        self.ids = itertools.count(1)
        self.waiting = {}
        self.reading = asyncio.create_task(self.read())
        client = {"name": "baseline", "version": "0"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.name = (await self.ask("initialize", hello))["serverInfo"]["name"]
        return self

    async def read(self):
        while True:
            message = json.loads(await self.link.receive())
            if reply := self.waiting.pop(message.get("id"), None):
                reply.set_result(message)

    async def ask(self, method, params):
        request = {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}
        reply = self.waiting[request["id"]] = asyncio.get_running_loop().create_future()
        self.link.send(json.dumps(request, separators=(",", ":")).encode())
        return (await reply)["result"]

    async def tools(self):
        page = await self.ask("tools/list", {})
        tools = page["tools"]
        while cursor := page.get("nextCursor"):
            page = await self.ask("tools/list", {"cursor": cursor})
            tools += page["tools"]
        return tools

    async def call(self, name, arguments):
        result = await self.ask("tools/call", {"name": name, "arguments": arguments})
        return types.CallToolResult.model_validate(result)


async def serve(options):
    devices = await asyncio.gather(*(Device().connect(address) for address in options.devices))
    lists = await asyncio.gather(*(device.tools() for device in devices))
    tools, routes = [], {}
    for device, listed in zip(devices, lists, strict=True):
        prefix = f"{device.name}_" if len(devices) > 1 else ""
        for tool in listed:
            name = prefix + tool["name"].replace(".", "_")
            routes[name] = (device, tool["name"])
            tools.append(types.Tool.model_validate({**tool, "name": name}))

    async def list_tools(context, params):
        return types.ListToolsResult(tools=tools)

    async def call_tool(context, params):
        device, name = routes[params.name]
        return await device.call(name, params.arguments)

    server = Server("baseline", on_list_tools=list_tools, on_call_tool=call_tool)
    if options.http is None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())
    else:
        await serve_http(server, options.http)


async def serve_http(server, port):
    import uvicorn

    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr)
    config = uvicorn.Config(server.streamable_http_app(json_response=True), log_level="warning")
    await uvicorn.Server(config).serve([listener])


async def call(options):
    device = await Device().connect(options.device)
    pairs = (argument.split("=", 1) for argument in options.arguments)
    print((await device.call(options.tool, dict(pairs))).content[0].text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("serve")
    command.add_argument("devices", nargs="+")
    command.add_argument("--http", type=int)
    command.set_defaults(run=serve)
    command = commands.add_parser("call")
    command.add_argument("device")
    command.add_argument("tool")
    command.add_argument("arguments", nargs="*")
    command.set_defaults(run=call)
    options = parser.parse_args()
    asyncio.run(options.run(options))


if __name__ == "__main__":
    main()
