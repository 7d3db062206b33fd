"""Several centrals, slow ones, and links that end."""

import asyncio
import base64
import random
import string

import pytest
from bumble import att

from firmware.central import INDICATE, NOTIFY, OFF, frame, patiently, tool_call
from rig.peripheral import META

ALPHABETS = string.ascii_lowercase * 2400


async def test_two_centrals_keep_their_frames_and_ids_apart(new_owner):
    centrals = [await new_owner(mtu=23), await new_owner(INDICATE)]

    async def converse(central):
        for n in range(30):
            words = f"{central.address} {n} " * 5
            assert await central.call("sys.echo", text=words) == words

    await asyncio.gather(*map(converse, centrals))


async def test_a_stalled_central_delays_no_other_and_is_dropped(device, new_owner):
    slow, quick = await new_owner(INDICATE), await new_owner()
    await slow.start_move()
    slow.stall()
    await slow.send(tool_call("test.bulk", size=60_000))

    assert await quick.call("test.bulk", size=3000) == ALPHABETS[:3000]
    for n in range(1, 11):
        assert await quick.call("test.count") == str(n)
    assert (await quick.motor())["moving"]
    assert not slow.gone.is_set()

    await patiently(slow.gone.wait())
    assert not (await quick.motor())["moving"]
    await device.reaches(links=1, lent=0, slots=0)


async def test_a_cancellation_does_not_wait_for_a_buffer(device, new_owner):
    central = await new_owner()
    move = await central.start_move()
    assert device.run("hog") == 0
    await central.send({"method": "ping"})
    await central.cancel(move)

    async def motor_stops():
        while True:
            device.type('agentgatt call motor.step.move {"steps":1}')
            while "id" not in (reply := await asyncio.to_thread(device.message)):
                pass
            if not reply["result"].get("isError"):
                return

    await patiently(motor_stops())
    device.run("share")
    replies = {}
    while len(replies) < 2:
        if "id" in (message := await central.receive()):
            replies[message["id"]] = message
    assert replies[move]["error"]["code"] == -32800


async def test_an_image_arrives_whole_while_another_call_is_cancelled(new_owner):
    # Indications let the image be held half way, and a second central sees the motor stop.
    central, witness = await new_owner(INDICATE), await new_owner()
    move = await central.start_move()
    image = await central.send(tool_call("test.image"))
    while len(central.received) < 20_000:
        await asyncio.sleep(0.01)
    resume = central.stall()
    await central.cancel(move)
    while (await witness.motor())["moving"]:
        pass
    assert 20_000 <= len(central.received) < 60_000
    resume()

    (block,) = (await central.reply(image))["result"]["content"]
    assert base64.b64decode(block["data"]).decode() == ALPHABETS[:45_000]
    assert (await central.reply(move))["error"]["code"] == -32800


async def test_no_fragment_is_longer_than_an_attribute(new_owner):
    central = await new_owner(mtu=517)
    assert await central.call("test.bulk", size=60_000) == ALPHABETS[:60_000]
    assert max(map(len, central.fragments)) == 512


@pytest.mark.parametrize("mode", [NOTIFY, INDICATE], ids=["notifications", "indications"])
async def test_a_reply_never_reaches_a_later_connection(device, new_owner, mode):
    leaver, heir = await new_owner(mode), await new_owner(mode=None)
    await leaver.start_move()
    device.run("hog")
    await leaver.send(tool_call("test.bulk", size=60_000))
    await device.reaches(in_flight=1)
    await leaver.disconnect()
    await device.reaches(links=0)
    device.run("share")

    await heir.subscribe(mode)
    await heir.ping()
    await leaver.reconnect()
    await leaver.ping()
    assert (len(heir.fragments), len(leaver.fragments)) == (1, 1)


async def test_a_central_too_many_is_refused_until_a_link_is_free(device, new_owner):
    first, _ = await new_owner(), await new_owner()
    # More refusals than the host has entries for subscriptions.
    for _ in range(6):
        extra = await new_owner(mode=None, bonding=False)
        with pytest.raises(att.ATT_Error) as refusal:
            await extra.subscribe()
        assert refusal.value.error_code == att.ATT_INSUFFICIENT_RESOURCES_ERROR
        await extra.disconnect()

    await first.subscribe(OFF)
    await device.reaches(conns=3)
    assert await (await new_owner()).call("test.count") == "1"


async def test_nothing_runs_for_a_central_that_could_not_be_answered(device, new_owner):
    central = await new_owner(mode=None)
    await central.send(tool_call("test.count"))
    await central.subscribe()
    assert await central.call("test.count") == "1"


async def test_a_stream_that_lost_its_start_is_not_resumed(device, new_owner):
    late = await new_owner()
    await late.disconnect()
    first, _ = await new_owner(), await new_owner()
    await late.reconnect()
    await late.write(b"\xf0\x00 the start of a frame, for which there is no link")
    await late.read(META)
    await first.subscribe(OFF)
    with pytest.raises(att.ATT_Error):
        await late.send(tool_call("test.count"), acknowledged=True)
    assert device.state()["runs"] == 0


async def test_subscribing_again_clears_half_a_frame(new_owner):
    central = await new_owner()
    await central.write(b"\xf0\x00{half a frame")
    await central.subscribe()
    await central.ping()


async def test_half_a_frame_and_then_silence_ends_the_connection(new_owner):
    central = await new_owner()
    await central.write(b"\xf0\x00{half a frame")
    assert "error" in await central.receive()
    await patiently(central.gone.wait())


async def fill_the_window(central, **how):
    central.stall()
    await central.send(tool_call("test.bulk", size=3000))
    await central.write(frame({"id": 0, **tool_call("test.count")}) * 30, **how)


async def test_an_acknowledged_write_beyond_the_window_is_refused(device, new_owner):
    with pytest.raises(att.ATT_Error) as refusal:
        await fill_the_window(await new_owner(INDICATE), acknowledged=True)
    assert refusal.value.error_code == att.ATT_INSUFFICIENT_RESOURCES_ERROR
    assert device.state()["links"] == 1


async def test_unacknowledged_writes_beyond_the_window_end_the_connection(device, new_owner):
    central = await new_owner()
    device.run("hog")
    await fill_the_window(central)
    await device.reaches(lent=1)
    device.run("nap 200")
    device.run("share")
    await patiently(central.gone.wait())
    await asyncio.to_thread(device.expect, "more than the window")


async def test_the_service_stops_and_starts(device, new_owner):
    served, bystander = await new_owner(), await new_owner(mode=None)
    await served.start_move()
    device.type("agentgatt stop")
    await patiently(served.gone.wait())
    with pytest.raises(att.ATT_Error):
        await bystander.subscribe()
    await device.reaches(links=0, slots=0, conns=1)

    device.type("agentgatt start")
    await served.reconnect()
    await bystander.subscribe()
    for central in served, bystander:
        assert not (await central.motor())["moving"]


async def test_the_shell_shows_a_call_and_cancels_its_own(device, new_owner):
    central = await new_owner()
    move = await central.start_move()
    device.type("agentgatt links")
    device.expect(f"link 0: {central.address}.* 1 pending")
    device.type("agentgatt pending")
    device.expect(r"link 0: motor.step.move, \d+ of 100000")
    await central.cancel(move)
    await central.reply(move)

    device.type('agentgatt call motor.step.move {"steps": 100000}')
    while device.message()["method"] != "notifications/progress":
        pass
    device.type("\x03")
    while "id" not in (reply := device.message()):
        pass
    assert reply["error"]["code"] == -32800


@pytest.mark.timeout(1800)
async def test_a_thousand_lost_links_leave_nothing_behind(device, new_owner):
    chance = random.Random(3)
    await device.reaches(conns=1)
    central = await new_owner()
    await central.disconnect()
    requests = [
        tool_call("motor.step.move", steps=100_000),
        tool_call("motor.step.move", steps=-5),
        tool_call("test.bulk", size=20_000),
        tool_call("sys.echo", text="x" * 200),
        {"method": "tools/list"},
    ]

    for _ in range(1000):
        await central.reconnect(chance.choice([23, 247]))
        # Otherwise the last connection's subscription is used.
        if chance.random() < 0.7:
            await central.subscribe(chance.choice([NOTIFY, INDICATE]))
        # Its reply is the first thing to arrive, so the link is clean, and the motor was stopped.
        assert not (await central.motor())["moving"]

        chosen = enumerate(chance.sample(requests, 3))
        stream = b"".join(frame({"id": f"r{n}", **request}) for n, request in chosen)
        await central.write(stream[: chance.choice([None, chance.randrange(len(stream))])])
        await asyncio.sleep(chance.random() * 0.02)
        await central.disconnect()

    await device.reaches(lent=0, buffers=0, conns=1, links=0, in_flight=0, slots=0)
    await central.reconnect()
    assert await central.call("test.bulk", size=60_000) == ALPHABETS[:60_000]
    assert not (await central.motor())["moving"]
    await device.reaches(lent=0, in_flight=0)
