"""samples/adapters, through the bridge and the official client."""

import pytest
from mcp import Client

from rig.agent import eventually, stdio, text, tool_names
from rig.firmware import built
from rig.process import Process

TOOLS = {"room_read", "led_set", "shell_status", "target_get", "target_set"}


@pytest.fixture
def address(tmp_path):
    with Process("firmware", ["stdbuf", "-oL", built("ADAPTERS")], cwd=tmp_path) as firmware:
        yield "serial:" + firmware.expect(r"uart_1 connected to pseudotty: (\S+)")[1]


async def test_a_sensor_an_led_a_command_and_a_setting_are_offered(agentgatt, address, tmp_path):
    async def listed():
        return await tool_names(client) >= TOOLS

    async with Client(stdio([agentgatt, "--cache-dir", tmp_path, "serve", address])) as client:
        await eventually(listed)
        call = client.call_tool
        assert (await call("room_read")).structured_content == {"ambient_celsius": 21.5}
        assert text(await call("led_set", {"active": True})) == "active"
        assert (await call("target_get")).structured_content == {"value": 20}
        assert text(await call("target_set", {"value": 24})) == "Saved"
        assert (await call("target_set", {"value": 31})).is_error
        assert text(await call("shell_status")) == "Heating to 24 degrees\n"
