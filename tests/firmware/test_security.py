"""Only an authenticated LE Secure Connections link is served."""

import errno

import pytest
from bumble import att
from bumble.core import ProtocolError

from firmware.central import tool_call
from firmware.console import PASSKEY
from rig.peripheral import META


async def assert_shut_out(central, device):
    """Neither a call nor an event gets through, and the central cannot subscribe."""
    runs = device.state()["runs"]
    await central.send(tool_call("test.count"))
    with pytest.raises(att.ATT_Error):
        await central.send(tool_call("test.count"), acknowledged=True)
    with pytest.raises(att.ATT_Error):
        await central.subscribe()
    device.run("event secret")
    await central.read(META)
    assert central.fragments == []
    assert device.state().items() >= {"runs": runs, "links": 0}.items()


async def test_an_owner_gets_events(device, new_owner):
    owner = await new_owner()
    await owner.ping()
    assert device.run("event secret") == 0
    assert "secret" in str((await owner.receive())["params"])


@pytest.mark.parametrize("weakness", [{"secure": False}, {"key_size": 7}], ids=str)
async def test_a_passkey_with_weak_keys_is_not_enough(device, new_owner, weakness):
    await assert_shut_out(await new_owner(mode=None, **weakness), device)


async def test_a_restored_subscription_serves_nobody_before_encryption(
    device, new_owner, new_central
):
    owner = await new_owner()
    await owner.disconnect()
    namesake = await new_central(address=owner.address)
    await assert_shut_out(namesake, device)


async def test_a_restored_subscription_serves_its_owner(new_owner):
    owner = await new_owner()
    await owner.write(b"\xf0\x00{half a frame", acknowledged=True)
    await owner.disconnect()
    await owner.reconnect()
    assert await owner.call("test.count") == "1"


async def test_just_works_cannot_replace_a_bond(device, new_owner, new_central):
    owner = await new_owner()
    await owner.disconnect()
    namesake = await new_central(address=owner.address)
    with pytest.raises(ProtocolError):
        await namesake.pair()
    await assert_shut_out(namesake, device)
    await namesake.disconnect()
    await owner.reconnect()
    assert await owner.call("test.count") == "1"


async def test_a_link_that_is_served_cannot_pair_again_by_just_works(new_owner):
    owner = await new_owner(bonding=False)
    with pytest.raises(ProtocolError):
        await owner.pair(bonding=False)


async def test_a_just_works_bond_is_not_served_on_its_return(device, new_central):
    stranger = await new_central()
    await stranger.pair()
    device.expect("too low for tools")
    await stranger.disconnect()
    await stranger.reconnect()
    await assert_shut_out(stranger, device)


async def test_the_application_admits_one_peer(device, new_owner):
    first, second = await new_owner(), await new_owner()
    assert device.run(f"admit {second.address}") == 0
    refusal = await first.ask(tool_call("test.guarded"))
    assert "error" in refusal or refusal["result"]["isError"]
    assert await second.call("test.guarded") == "1"
    assert await first.call("test.count") == "2"


async def assert_cannot_pair(central, passkey):
    with pytest.raises(ProtocolError):
        await central.pair(lambda: passkey)
    await central.disconnect()


async def test_the_passkey_is_no_use_until_pairing_is_allowed(device, new_central):
    await assert_cannot_pair(await new_central(), PASSKEY)


async def test_a_wrong_guess_uses_the_permission_up(device, new_central):
    device.allow_pairing()
    await assert_cannot_pair(await new_central(), PASSKEY + 1)
    await assert_cannot_pair(await new_central(), PASSKEY)


async def test_pairing_uses_the_permission_up(new_owner, new_central):
    await new_owner()
    await assert_cannot_pair(await new_central(), PASSKEY)


async def test_the_permission_expires(device, new_central):
    device.allow_pairing(ms=10)
    device.run("nap 50")
    await assert_cannot_pair(await new_central(), PASSKEY)


def test_erased_flash_is_no_passkey(device):
    assert device.run("allow -1 1000") == -errno.EINVAL
