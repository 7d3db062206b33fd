"""Clients that share one HTTP bridge number their requests alike, and must never be mixed up."""

import anyio
import pytest
from mcp import Client

from rig.agent import ENDLESS, Move, eventually, text
from rig.listeners import HttpBridge, Simulator


async def test_each_client_gets_its_own_results(agentgatt):
    echoes = {}

    async def talk(url, mode, speaker):
        async def say(words):
            echoes[words] = text(await client.call_tool("sys_echo", {"text": words}))

        async with Client(url, mode=mode) as client, anyio.create_task_group() as calls:
            await client.list_tools()
            for line in range(8):
                calls.start_soon(say, f"client {speaker}, line {line}")

    with HttpBridge(agentgatt, "sim") as bridge:
        async with anyio.create_task_group() as clients:
            for speaker, mode in enumerate(["legacy", "auto"] * 3):
                clients.start_soon(talk, bridge.url, mode, speaker)
    assert len(echoes) == 48
    assert list(echoes) == list(echoes.values())


@pytest.fixture
async def two_motors(agentgatt):
    """The URL of a bridge to two devices, and the names of their motors' tools."""

    async def both_listed():
        async with Client(bridge.url) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
        tools = [name for name in names if "motor_step_move" in name]
        return len(tools) == 2 and tools

    with (
        Simulator(agentgatt) as left,
        Simulator(agentgatt) as right,
        HttpBridge(agentgatt, left.device, right.device) as bridge,
    ):
        yield bridge.url, await eventually(both_listed)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_progress_and_cancellation_keep_to_their_own_client(two_motors, mode):
    url, (left, right) = two_motors
    # Both clients have sent the same so far, so both moves have the same id and progress token.
    async with Client(url, mode=mode) as one, Client(url, mode=mode) as other:
        kept, dropped = Move(one, ENDLESS, left), Move(other, -ENDLESS + 1, right)

        async def right_is_free():
            return not (await other.call_tool(right, {"steps": 1})).is_error

        async def left_reports_again():
            return len(kept.progress) > reports + 1

        async with kept.under_way() as kept_call:
            async with dropped.under_way() as dropped_call:
                dropped_call.cancel()
            await eventually(right_is_free)
            reports = len(kept.progress)
            await eventually(left_reports_again)
            assert kept.result is None
            kept_call.cancel()

    assert {total for _, total in kept.progress} == {ENDLESS}
    assert {total for _, total in dropped.progress} == {ENDLESS - 1}
