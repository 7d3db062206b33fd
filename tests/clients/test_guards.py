"""The official Python client, under a token, tries calls without doing them."""

import subprocess

import pytest
from mcp import Client

from rig.agent import motor, stdio

MARK = {"agentgatt/dryRun": True}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_client_with_a_token_sees_its_share_and_makes_dry_runs(agentgatt, tmp_path, mode):
    key, token = tmp_path / "key", tmp_path / "token"
    subprocess.run([agentgatt, "token", "key", key], check=True)
    mint = ["token", "mint", token, "--key-file", key, "--scope", "motor.*,sensor.read"]
    subprocess.run([agentgatt, *mint], check=True)
    serve = [agentgatt, "serve", "sim", f"--key-file={key}", f"--token-file={token}"]
    async with Client(stdio(serve), mode=mode) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names >= {"motor_step_move", "agentgatt_dry_run"}
        assert "led_set" not in names

        move = {"tool": "motor_step_move", "arguments": {"steps": 5}}
        for result in [
            await client.call_tool("agentgatt_dry_run", move),
            await client.call_tool(move["tool"], move["arguments"], meta=MARK),
            # The client checks this tool's results against its output schema.
            await client.call_tool("sensor_temp_read", meta=MARK),
        ]:
            assert result.content[0].text.startswith("Dry run: nothing was done.")
            assert result.meta["agentgatt/wouldRun"]
        assert await motor(client) == {"position": 0, "moving": False}
