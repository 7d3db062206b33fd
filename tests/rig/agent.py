"""What an agent does to the demo device, through the official Python client."""

import contextlib
import json
import os

import anyio
from mcp import Client, StdioServerParameters

from rig.process import PATIENCE

# The longest move: 100 seconds, which outlasts any wait of a test.
ENDLESS = 100_000


def stdio(command):
    program, *args = map(str, command)
    return StdioServerParameters(command=program, args=args, env=dict(os.environ))


def text(result):
    return "".join(block.text for block in result.content)


async def eventually(attempt):
    """Awaits `attempt()` until it gives something true, and returns that."""
    with anyio.fail_after(PATIENCE):
        while not (outcome := await attempt()):
            await anyio.sleep(0.2)
    return outcome


async def tool_names(client):
    return {tool.name for tool in (await client.list_tools(cache_mode="bypass")).tools}


async def until_back(client):
    """Waits until a call reaches the device."""

    async def echoes():
        return not (await client.call_tool("sys_echo", {"text": "there?"})).is_error

    await eventually(echoes)


@contextlib.asynccontextmanager
async def serving(command, **options):
    """A client of the bridge that `command` starts, once that has reached its device."""

    async def listed():
        return "sys_echo" in await tool_names(client)

    async with Client(stdio(command), **options) as client:
        await eventually(listed)
        await until_back(client)
        yield client


async def motor(client):
    result = await client.read_resource("agentgatt:///motor/state")
    return json.loads(result.contents[0].text)


async def motor_at_rest(client):
    async def at_rest():
        state = await motor(client)
        return not state["moving"] and state

    return await eventually(at_rest)


class Move:
    """A call of the motor's tool, with the progress that it has reported."""

    def __init__(self, client, steps, tool="motor_step_move"):
        self.progress = []
        self.result = None
        self._under_way = anyio.Event()
        self._call = lambda: client.call_tool(tool, {"steps": steps}, progress_callback=self._step)

    async def _step(self, progress, total, _message):
        self.progress.append([progress, total])
        self._under_way.set()

    async def run(self):
        self.result = await self._call()
        self._under_way.set()
        return self.result

    @contextlib.asynccontextmanager
    async def under_way(self):
        """Runs its block from the first progress on, then waits for the result.

        Gives the scope that cancels the call.
        """
        async with anyio.create_task_group() as group:
            group.start_soon(self.run)
            await self._under_way.wait()
            assert self.progress, f"the move ended without progress: {self.result}"
            yield group.cancel_scope


async def cancel_a_move(client):
    """Returns the motor's state once it has stopped, and again a moment later."""
    async with Move(client, ENDLESS).under_way() as call:
        assert (await motor(client))["moving"]
        call.cancel()
    stopped = await motor_at_rest(client)
    await anyio.sleep(0.2)
    return [stopped, await motor(client)]
