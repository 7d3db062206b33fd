"""`check`, and captures, on a link that has GATT."""

import json

import pytest

from bluez.devices import BumbleDevice
from bluez.pairing import pair


def check(guest, device, *options, status):
    done = guest.run("agentgatt", "check", device.name, "--json", *options, status=status)
    return json.loads(done.stdout)


def test_the_demo_keeps_every_rule(guest, paired):
    assert {rule["verdict"] for rule in check(guest, paired, status=0)["rules"]} == {"passed"}
    if isinstance(paired, BumbleDevice):
        # Only reassembly goes unacknowledged: the later trials could overrun a sound device.
        paired.console.expect("write commands")
        paired.console.expect("write requests")


def test_a_missing_property_is_named(guest, agentgatt, radio, tmp_path):
    with BumbleDevice(agentgatt, radio, tmp_path) as device:
        device.switch_on("--without-write-command")
        assert pair(guest, device) == 0
        assert check(guest, device, status=1)["broken"] == ["service"]


@pytest.mark.parametrize(
    ("fault", "rule"), [("--without-service", "service"), ("--foreign-meta", "meta")]
)
def test_a_fault_that_allows_no_link_is_named(guest, agentgatt, radio, tmp_path, fault, rule):
    with BumbleDevice(agentgatt, radio, tmp_path) as device:
        device.switch_on(fault)
        assert check(guest, device, "--unpaired", status=1)["broken"] == [rule]


def test_a_capture_stands_in_for_a_device_that_is_switched_off(guest, paired):
    live, again = (f"/tmp/{paired.bonds}.{name}" for name in ("live", "again"))
    call = ["motor.step.move", "steps=300", "--capture"]
    moved = guest.run("agentgatt", "call", paired.name, *call, live).stdout
    paired.switch_off()
    assert guest.run("agentgatt", "call", f"replay:{live}", *call, again).stdout == moved
    guest.run("agentgatt", "diff", live, again)
