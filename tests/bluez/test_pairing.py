"""Finding a device, pairing with it, and what is refused without a bond."""

import json

from bluez.devices import BumbleDevice
from bluez.pairing import pair

NOT_REACHED = 3


def move(guest, device, **options):
    return guest.run("agentgatt", "call", device.name, "motor.step.move", "steps=50", **options)


def position(guest, device):
    state = guest.run("agentgatt", "read", device.name, "agentgatt:///motor/state").stdout
    return json.loads(state)["position"]


def test_scan_finds_the_device(guest, device):
    found = json.loads(guest.run("agentgatt", "scan", "--json").stdout)
    assert [(each["name"], each["address"]) for each in found] == [(device.name, device.address)]


def test_nothing_runs_until_the_right_passkey_is_typed(guest, device):
    assert "agentgatt pair" in move(guest, device, status=NOT_REACHED).stderr

    assert pair(guest, device, read=lambda shown: f"{(int(shown) + 1) % 10**6:06}") != 0
    assert "agentgatt pair" in move(guest, device, status=NOT_REACHED).stderr

    assert pair(guest, device) == 0
    assert "Bonded: yes" in guest.run("bluetoothctl", "info", device.address).stdout
    assert position(guest, device) == 0
    move(guest, device)
    assert position(guest, device) == 50


def test_a_lost_bond_is_named_and_pairing_again_mends_it(guest, paired):
    paired.lose_bonds()
    complaint = move(guest, paired, status=NOT_REACHED).stderr
    assert "bond" in complaint
    assert "agentgatt pair" in complaint

    assert pair(guest, paired) == 0
    assert position(guest, paired) == 0


def test_two_devices_of_one_name_are_not_chosen_between(guest, agentgatt, radio, tmp_path):
    with (
        BumbleDevice(agentgatt, radio, tmp_path, address="F0:00:00:00:00:01") as one,
        BumbleDevice(agentgatt, radio, tmp_path, address="F0:00:00:00:00:02") as other,
    ):
        one.switch_on()
        other.switch_on()
        complaint = move(guest, one, status=NOT_REACHED).stderr
    assert one.address in complaint
    assert other.address in complaint


def test_a_bond_made_without_a_passkey_is_kept_only_on_request(guest, agentgatt, radio, tmp_path):
    with BumbleDevice(agentgatt, radio, tmp_path) as device:
        device.switch_on("--just-works")
        assert "no passkey" in guest.run("agentgatt", "pair", device.name, status=1).stderr
        assert "not paired" in move(guest, device, status=NOT_REACHED).stderr

        guest.run("agentgatt", "pair", device.name, "--unpaired")
        move(guest, device)


def test_a_device_with_a_private_address_is_known_by_its_own_once_paired(
    guest, agentgatt, radio, tmp_path
):
    with BumbleDevice(agentgatt, radio, tmp_path) as device:
        device.switch_on("--private")
        assert device.address not in guest.run("agentgatt", "scan").stdout
        assert pair(guest, device, says=f"Paired with {device.address}") == 0
        move(guest, device)

        device.switch_off()
        device.switch_on("--private")
        guest.run("agentgatt", "call", device.address, "sys.echo", "text=moved")

        device.lose_bonds("--private")
        assert pair(guest, device, says="pair again by name") != 0
        assert pair(guest, device) == 0
        move(guest, device)
