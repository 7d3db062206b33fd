"""`check`, and captures, on a link that has GATT."""

import json

import pytest

from bluez.devices import BumbleDevice
from bluez.pairing import pair


def check(guest, device, status):
    return json.loads(guest.run("agentgatt", "check", device.name, "--json", status=status).stdout)


def test_the_demo_keeps_every_rule(guest, paired):
    assert {rule["verdict"] for rule in check(guest, paired, 0)["rules"]} == {"passed"}


@pytest.mark.parametrize(
    ("fault", "rule"), [("--without-write-command", "service"), ("--foreign-meta", "meta")]
)
def test_a_fault_of_the_service_is_named(guest, agentgatt, radio, tmp_path, fault, rule):
    with BumbleDevice(agentgatt, radio, tmp_path) as device:
        device.switch_on()
        assert pair(guest, device) == 0
        device.switch_off()
        device.switch_on(fault)
        assert check(guest, device, 1)["broken"] == [rule]


def test_a_capture_stands_in_for_a_device_that_is_switched_off(guest, paired):
    live, again = (f"/tmp/{paired.bonds}.{name}" for name in ("live", "again"))
    call = ["motor.step.move", "steps=300", "--capture"]
    moved = guest.run("agentgatt", "call", paired.name, *call, live).stdout
    paired.switch_off()
    assert guest.run("agentgatt", "call", f"replay:{live}", *call, again).stdout == moved
    guest.run("agentgatt", "diff", live, again)
