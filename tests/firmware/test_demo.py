"""samples/demo, as a host that follows the protocol uses it."""

import json

import pytest
from bumble import att
from bumble.core import AdvertisingData, ProtocolError

from firmware.central import INDICATE, NOTIFY, frame, patiently, text, tool_call
from rig.firmware import Firmware
from rig.peripheral import META, RESPONSE

TOOLS = {"sensor.temp.read", "led.set", "motor.step.move", "sys.echo", "sys.reboot"}
BONDS = 8


@pytest.fixture
def paired(demo, new_central):
    async def make(mtu=247, mode=NOTIFY):
        central = await new_central(mtu)
        await central.pair(demo.passkey)
        await central.subscribe(mode)
        return central

    return make


@pytest.mark.parametrize("mode", [NOTIFY, INDICATE], ids=["notifications", "indications"])
@pytest.mark.parametrize("mtu", [23, 247])
async def test_a_central_pairs_lists_calls_and_cancels(paired, mtu, mode):
    central = await paired(mtu, mode)
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    started = await central.ask({"method": "initialize", "params": params})
    assert started["result"]["_meta"]["agentgatt/meta"] == json.loads(await central.read(META))

    listed = await central.ask({"method": "tools/list"})
    assert {tool["name"] for tool in listed["result"]["tools"]} == TOOLS
    assert max(map(len, central.fragments)) == mtu - 3
    assert await central.call("sys.echo", text="é\n" * 80) == "é\n" * 80
    assert "40" in await central.call("motor.step.move", steps=40)
    assert await central.motor() == {"position": 40, "moving": False}

    move = await central.start_move()
    assert (await central.motor())["moving"]
    await central.cancel(move)
    assert (await central.reply(move))["error"]["code"] == -32800
    assert not (await central.motor())["moving"]


@pytest.mark.parametrize("just_works", [False, True], ids=["unpaired", "just_works"])
async def test_a_stranger_reads_meta_and_runs_nothing(new_central, paired, just_works):
    owner = await paired()
    stranger = await new_central()
    if just_works:
        with pytest.raises(ProtocolError):
            await stranger.pair()
    assert json.loads(await stranger.read(META))["protocol"] == "agentgatt"

    move = tool_call("motor.step.move", steps=5000)
    await stranger.send(move)
    for attempt in (
        stranger.subscribe(),
        stranger.send(move, acknowledged=True),
        stranger.write(frame({"id": 1, **move}).ljust(300), acknowledged=True, size=300),
        stranger.read(RESPONSE),
    ):
        with pytest.raises(att.ATT_Error) as refusal:
            await attempt
        assert refusal.value.error_code == att.ATT_INSUFFICIENT_AUTHENTICATION_ERROR

    assert await owner.motor() == {"position": 0, "moving": False}
    assert stranger.fragments == []


async def test_a_stranger_takes_no_place_for_a_bond_and_evicts_none(new_central, paired):
    owners = []
    for _ in range(BONDS):
        owners.append(await paired())
        await owners[-1].disconnect()
        stranger = await new_central()
        with pytest.raises(ProtocolError):
            await stranger.pair()
        await stranger.disconnect()
    await owners[0].reconnect()
    await owners[0].subscribe()
    await owners[0].ping()


@pytest.mark.parametrize("mtu", [23, 247])
async def test_long_writes_are_taken_once(paired, mtu):
    central = await paired(mtu)
    move = tool_call("motor.step.move", steps=7)
    move["params"]["_meta"] = {"padding": "x" * 800}
    await central.ask(move, acknowledged=True, size=512)
    await central.ping()
    assert await central.motor() == {"position": 7, "moving": False}


async def test_fragments_grow_with_the_mtu(paired):
    central = await paired(mtu=23)
    await central.ping()
    await central.gatt.request_mtu(100)
    assert text(await central.ask(tool_call("sys.echo", text="x" * 200), acknowledged=True))
    assert max(map(len, central.fragments)) == 97


async def test_reading_response_gives_nothing(paired):
    central = await paired()
    await central.ping()
    assert await central.read(RESPONSE) == b""


async def test_the_name_is_in_the_scan_response(demo, new_central):
    central = await new_central()
    advertisement = await central.scan()
    assert advertisement.data.get(AdvertisingData.COMPLETE_LOCAL_NAME) == "AgentGATT demo"


async def test_a_reboot_is_answered_and_then_drops_the_link(demo, paired):
    central = await paired()
    assert not (await central.ask(tool_call("sys.reboot")))["result"].get("isError")
    await patiently(central.gone.wait())
    await central.reconnect()
    await central.ping()


async def test_a_bond_survives_a_power_cut(demo, paired, zephyr_demo, radio, tmp_path):
    central = await paired()
    await central.disconnect()
    demo.stop()
    with Firmware(zephyr_demo, radio, tmp_path):
        # The virtual controller may have been given another address.
        keys = await central.device.keystore.get(str(central.peer))
        central.peer = (await central.scan()).address
        await central.device.keystore.update(str(central.peer), keys)
        await central.reconnect()
        await central.subscribe()
        await central.ping()


async def test_each_run_shows_another_passkey(zephyr_demo, radio, new_central, tmp_path_factory):
    passkeys = []
    for _ in range(3):
        with Firmware(zephyr_demo, radio, tmp_path_factory.mktemp("flash")) as firmware:
            central = await new_central()
            await central.pair(lambda: passkeys.append(firmware.passkey()) or passkeys[-1])
            await central.disconnect()
    assert len(set(passkeys)) > 1
