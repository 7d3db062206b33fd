"""One guest serves the whole run. Each test finds its BlueZ as if newly installed."""

import pytest

from bluez.devices import BumbleDevice, ZephyrDevice
from bluez.pairing import pair
from rig.guest import Guest
from rig.radio import Radio


@pytest.fixture(scope="session")
def radio(tmp_path_factory):
    with Radio(tmp_path_factory.mktemp("radio")) as radio:
        yield radio


@pytest.fixture(scope="session")
def booted_guest(tmp_path_factory, radio, agentgatt):
    with Guest(tmp_path_factory.mktemp("guest"), radio, agentgatt) as guest:
        yield guest


@pytest.fixture
def guest(booted_guest):
    booted_guest.run("bluetooth", "stop", "forget", "plug", "start", "ready")
    return booted_guest


@pytest.fixture(params=["bumble", "zephyr"])
def device(request, radio, tmp_path):
    """The demo device, switched on and not paired."""
    kind, program = {
        "bumble": (BumbleDevice, "agentgatt"),
        "zephyr": (ZephyrDevice, "zephyr_demo"),
    }[request.param]
    with kind(request.getfixturevalue(program), radio, tmp_path) as device:
        # A firmware's address is its controller's, which depends on who joined the radio first.
        request.getfixturevalue("guest")
        device.switch_on()
        yield device


@pytest.fixture
def paired(guest, device):
    assert pair(guest, device) == 0
    return device
