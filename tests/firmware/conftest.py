"""Firmware and centrals on the virtual radio."""

import asyncio
import contextlib
import itertools

import pytest
from bumble.transport import open_transport

from firmware.central import NOTIFY, Central
from firmware.console import Fixture
from rig.firmware import Firmware, built


@pytest.fixture
def demo(zephyr_demo, radio, tmp_path):
    with Firmware(zephyr_demo, radio, tmp_path) as firmware:
        firmware.expect("Advertising")
        yield firmware


@pytest.fixture(scope="session")
def zephyr_fixture():
    """tests/firmware/fixture, built for native_sim/native/64."""
    return built("FIXTURE")


@pytest.fixture
def device(zephyr_fixture, radio, tmp_path):
    with Fixture(zephyr_fixture, radio, tmp_path) as firmware:
        firmware.expect("Advertising")
        yield firmware
    assert not [line for line in firmware.lines if "ASSERTION" in line]


@pytest.fixture
async def new_central(radio):
    """Makes a central that is connected and has done nothing else."""
    addresses = (f"F0:00:00:00:00:{n:02X}" for n in itertools.count(1))
    async with contextlib.AsyncExitStack() as stack:

        async def make(mtu=247, address=None):
            transport = await stack.enter_async_context(await open_transport(radio.transport))
            central = Central(transport, address or next(addresses))
            await central.device.power_on()
            await central.connect(mtu)
            return central

        yield make


@pytest.fixture
def new_owner(device, new_central):
    """Makes a central that has the fixture's passkey and, unless `mode` is None, a link."""

    async def make(mode=NOTIFY, mtu=247, **pairing):
        central = await new_central(mtu)
        await asyncio.to_thread(device.allow_pairing)
        await central.pair(device.passkey, **pairing)
        if mode is not None:
            await central.subscribe(mode)
        return central

    return make
