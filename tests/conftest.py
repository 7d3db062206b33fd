"""Fixtures that the suites share."""

import os
import signal
from pathlib import Path

import pytest

from rig.firmware import built
from rig.radio import Radio

# So that a run that is terminated still stops its radio, devices and guest.
signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def agentgatt():
    """The command under test."""
    if "AGENTGATT_BIN" not in os.environ:
        pytest.fail("set AGENTGATT_BIN to the built agentgatt command", pytrace=False)
    return Path(os.environ["AGENTGATT_BIN"]).resolve(strict=True)


@pytest.fixture(scope="session")
def zephyr_demo():
    """samples/demo, built for native_sim/native/64."""
    return built("DEMO")


@pytest.fixture
def radio(tmp_path_factory):
    # Not tmp_path, whose name can be too long for a Unix socket.
    with Radio(tmp_path_factory.mktemp("radio")) as radio:
        yield radio
