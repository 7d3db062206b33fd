"""One visit to the demo device by each official client, which reports what it saw as JSON."""

import json
from pathlib import Path

import anyio
from mcp import Client

from rig.agent import Move, cancel_a_move, motor, stdio
from rig.process import PATIENCE

TEXT = 'a "quoted"\nlíne ✓'


def wire(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def python(mode, server):
    """`server` is a URL or a command line."""
    async with Client(server if isinstance(server, str) else stdio(server), mode=mode) as client:
        move = Move(client, 1000)
        return {
            "version": client.protocol_version,
            "tools": wire(await client.list_tools())["tools"],
            "echo": wire(await client.call_tool("sys_echo", {"text": TEXT})),
            "temperature": wire(await client.call_tool("sensor_temp_read")),
            "refusal": wire(await client.call_tool("led_set", {"level": 101})),
            "move": wire(await move.run()),
            "progress": move.progress,
            "moved": await motor(client),
            "cancelled": await cancel_a_move(client),
            "prompt": wire(await client.get_prompt("diagnose", {"symptom": "it hums"})),
        }


async def typescript(mode, server):
    script = Path(__file__).parent / "typescript/tour.js"
    words = [server] if isinstance(server, str) else server
    with anyio.fail_after(PATIENCE):
        done = await anyio.run_process(["node", script, mode, *words], stderr=None)
    return json.loads(done.stdout)
