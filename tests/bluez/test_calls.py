"""Calls through BlueZ, from the command line and from the official client."""

import anyio
import pytest

from rig.agent import ENDLESS, Move, cancel_a_move, motor, serving, text


def test_call_finds_a_device_by_name_or_address(guest, paired):
    # Longer than a fragment, in both directions.
    words = "0123456789" * 25
    for device in (paired.name, paired.address):
        echo = guest.run("agentgatt", "call", device, "sys.echo", f"text={words}")
        assert echo.stdout == words + "\n"


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_official_client_moves_the_motor_and_cancels(guest, paired, mode):
    async with serving(guest.command("agentgatt", "serve", paired.name), mode=mode) as client:
        move = Move(client, 1000)
        assert "1000" in text(await move.run())
        assert move.progress
        assert await motor(client) == {"position": 1000, "moving": False}

        stopped, later = await cancel_a_move(client)
        assert 1000 < stopped["position"] < ENDLESS
        assert later == stopped


async def test_calls_in_flight_each_get_their_own_result(guest, paired):
    echoes = {}

    async def say(words):
        echoes[words] = text(await client.call_tool("sys_echo", {"text": words}))

    async with (
        serving(guest.command("agentgatt", "serve", paired.name)) as client,
        anyio.create_task_group() as calls,
    ):
        for line in range(60):
            calls.start_soon(say, f"line {line}" + "." * 4 * line)
    assert len(echoes) == 60
    assert list(echoes) == list(echoes.values())


async def test_a_second_process_is_told_who_holds_the_device(guest, paired):
    async with serving(guest.command("agentgatt", "serve", paired.name)) as client:
        holder = guest.run("pidof", "agentgatt").stdout.strip()
        move = ["agentgatt", "call", paired.address, "motor.step.move", "steps=5"]
        assert holder in guest.run(*move, status=3).stderr
        assert await motor(client) == {"position": 0, "moving": False}
