"""A bridge that is left running while its device, or BlueZ, comes and goes."""

import anyio
import pytest
from mcp import Client

from bluez.pairing import pair
from rig.agent import ENDLESS, Move, eventually, motor, serving, stdio, text, tool_names, until_back

UNMOVED = {"position": 0, "moving": False}


@pytest.fixture
def serve(guest, paired):
    return guest.command("agentgatt", "serve", paired.name, "--allow", "sys.reboot")


async def test_a_device_vanishes_in_a_move_and_returns(serve, paired):
    async with serving(serve) as client:
        cut = Move(client, ENDLESS)
        async with cut.under_way():
            paired.switch_off()
        assert cut.result.is_error
        assert "unknown" in text(cut.result)

        refused = await Move(client, 5).run()
        assert refused.is_error
        assert "not run" in text(refused)
        assert "motor_step_move" in await tool_names(client)

        paired.switch_on()
        await until_back(client)
        assert await motor(client) == UNMOVED, "a failed call was sent again"

        # A subscription left over from the first link would double each fragment.
        assert "300" in text(await Move(client, 300).run())
        assert await motor(client) == {"position": 300, "moving": False}


async def test_a_bridge_started_without_its_device_lists_from_its_cache(serve, paired):
    async with serving(serve) as client:
        known = await tool_names(client)
    paired.switch_off()
    async with Client(stdio(serve)) as client:
        assert await tool_names(client) == known
        paired.switch_on()
        await until_back(client)


async def test_a_reboot_is_answered_before_the_link_drops(serve):
    async def dropped():
        status = await client.call_tool("agentgatt_status")
        return status.structured_content["devices"][0].get("lastLoss")

    async with serving(serve) as client:
        result = await client.call_tool("sys_reboot")
        assert not result.is_error, text(result)
        await eventually(dropped)
        await until_back(client)


async def test_a_lost_bond_is_reported_and_can_be_mended_meanwhile(guest, serve, paired):
    async def reported():
        return "agentgatt pair" in text(await client.call_tool("agentgatt_status"))

    async def mended():
        # The server holds the device during each of its attempts, and `pair` waits only briefly.
        return await anyio.to_thread.run_sync(pair, guest, paired) == 0

    async with serving(serve) as client:
        paired.lose_bonds()
        await eventually(reported)
        assert "not run" in text(await Move(client, 5).run())

        await eventually(mended)
        await until_back(client)
        assert await motor(client) == UNMOVED


@pytest.mark.parametrize("steps", ["stop start", "unplug plug"])
async def test_the_link_returns_after_bluez_or_the_adapter_does(guest, serve, steps):
    async with serving(serve) as client:
        guest.run("bluetooth", *steps.split(), "ready")
        await until_back(client)
