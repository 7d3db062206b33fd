"""samples/demo with serial.conf, through the `agentgatt` command and beside Bluetooth."""

import asyncio
import json
import subprocess

import pytest

from rig.firmware import Firmware, built
from rig.process import PATIENCE, Process


@pytest.fixture
def demo(radio, tmp_path):
    with Firmware(built("SERIAL"), radio, tmp_path) as firmware:
        firmware.address = "serial:" + firmware.expect(r"connected to pseudotty: (\S+)")[1]
        firmware.expect("Advertising")
        yield firmware


@pytest.fixture
def command(agentgatt, demo, tmp_path):
    return lambda verb, *args: [agentgatt, "--cache-dir", tmp_path, verb, demo.address, *args]


def output(command):
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=PATIENCE, check=True)
    return done.stdout.strip()


def motor(command):
    return json.loads(output(command("read", "agentgatt:///motor/state")))


async def test_serial_and_bluetooth_share_one_set_of_tools(demo, command, new_central):
    central = await new_central()
    await central.pair(demo.passkey)
    await central.subscribe()
    moved = await asyncio.to_thread(output, command("call", "motor.step.move", "steps=40"))
    assert "Moved 40 steps" in moved
    assert await central.motor() == {"position": 40, "moving": False}


def test_a_message_of_several_blocks_goes_both_ways(command):
    text = "é" * 128
    assert output(command("call", "sys.echo", f"text={text}")) == text


def test_the_motor_stops_when_the_host_is_killed(demo, command):
    with Process("bridge", command("call", "motor.step.move", "steps=100000")) as bridge:
        bridge.expect(r"\d+\D+100,?000")
    demo.expect("Link 0 is down")
    state = motor(command)
    assert not state["moving"]
    assert 0 < state["position"] < 100000


def test_the_reply_to_a_reboot_arrives_before_the_link_ends(command):
    assert output(command("call", "sys.reboot")) == "Rebooting"


def test_the_demo_keeps_every_rule_of_the_protocol(command):
    rules = json.loads(output(command("check", "--json")))["rules"]
    others = [rule["rule"] for rule in rules if rule["verdict"] != "passed"]
    assert others == ["service", "reassembly"]
    assert motor(command) == {"position": 0, "moving": False}
