"""Calls through BlueZ, from the command line and from the official client."""

import re

import anyio
import pytest

from bluez.devices import BumbleDevice
from bluez.pairing import pair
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


async def test_a_call_goes_only_to_its_own_device(guest, agentgatt, radio, tmp_path):
    with (
        BumbleDevice(agentgatt, radio, tmp_path, address="F0:00:00:00:00:01") as one,
        BumbleDevice(agentgatt, radio, tmp_path, address="F0:00:00:00:00:02") as other,
    ):
        other.name = "Another demo"
        for device in (one, other):
            device.switch_on()
            assert pair(guest, device) == 0
        async with (
            serving(guest.command("agentgatt", "serve", one.address)) as first,
            serving(guest.command("agentgatt", "serve", other.address)) as second,
        ):
            await Move(first, 10).run()
            await Move(second, 20).run()
            assert [(await motor(client))["position"] for client in (first, second)] == [10, 20]


async def test_writes_take_a_socket_that_a_killed_bridge_gives_back(guest, paired):
    def is_acquired():
        ask = ["dbus-send", "--system", "--print-reply", "--dest=org.bluez", "/"]
        objects = guest.run(*ask, "org.freedesktop.DBus.ObjectManager.GetManagedObjects").stdout
        return bool(re.search(r'"WriteAcquired"\s+variant\s+boolean true', objects))

    async with serving(guest.command("agentgatt", "serve", paired.address)):
        assert is_acquired()
        guest.run("kill", "-KILL", guest.run("pidof", "agentgatt").stdout.strip())
    assert guest.run("agentgatt", "call", paired.address, "sys.echo", "text=hi").stdout == "hi\n"
    assert not is_acquired()
