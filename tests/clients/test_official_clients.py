"""The official clients use the simulator, over each transport and in each era that they speak."""

import re

import pytest

from clients import tour
from rig.agent import ENDLESS
from rig.listeners import HttpBridge

CLIENTS = {
    "python-2025": (tour.python, "legacy", "2025-11-25"),
    "python-2026": (tour.python, "auto", "2026-07-28"),
    "typescript1-2025": (tour.typescript, "v1", "2025-11-25"),
    "typescript2-2025": (tour.typescript, "legacy", "2025-11-25"),
    "typescript2-2026": (tour.typescript, "auto", "2026-07-28"),
}


@pytest.fixture(params=["stdio", "http"])
def server(request, agentgatt):
    if request.param == "stdio":
        yield [agentgatt, "serve", "sim"]
    else:
        with HttpBridge(agentgatt, "sim") as bridge:
            yield bridge.url


def text(result, is_error=False):
    assert result.get("isError", False) == is_error, result
    return result["content"][0]["text"]


@pytest.mark.parametrize("name", CLIENTS)
async def test_client_lists_calls_sees_progress_and_cancels(name, server):
    visit, mode, version = CLIENTS[name]
    seen = await visit(mode, server)
    assert seen["version"] == version

    tools = {tool["name"]: tool for tool in seen["tools"]}
    assert tools.keys() >= {"sensor_temp_read", "led_set", "motor_step_move", "sys_echo"}
    assert "sys_reboot" not in tools
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in tools)
    assert tools["sensor_temp_read"]["annotations"]["readOnlyHint"]
    assert tools["led_set"]["inputSchema"]["properties"]["level"]["maximum"] == 100

    assert text(seen["echo"]) == tour.TEXT
    assert isinstance(seen["temperature"]["structuredContent"]["celsius"], int | float)
    assert "level" in text(seen["refusal"], is_error=True)
    assert "it hums" in seen["prompt"]["messages"][0]["content"]["text"]

    assert "1000" in text(seen["move"])
    steps, totals = zip(*seen["progress"], strict=True)
    assert list(steps) == sorted(set(steps))
    assert set(totals) == {1000}
    assert seen["moved"] == {"position": 1000, "moving": False}

    stopped, later = seen["cancelled"]
    assert not stopped["moving"]
    assert 1000 < stopped["position"] < ENDLESS
    assert later == stopped
