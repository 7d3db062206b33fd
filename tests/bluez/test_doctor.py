"""`doctor` finds what is missing and gives the next step."""

import pytest

from bluez.devices import BumbleDevice


def doctor(guest, *device, status):
    done = guest.run("agentgatt", "doctor", *device, status=status)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        ("bluetooth stop", "systemctl start bluetooth"),
        ("bluetooth unplug", "no Bluetooth adapter"),
        ("bluetoothctl power off", "bluetoothctl power on"),
    ],
)
def test_a_fault_of_the_computer_is_found(guest, damage, advice):
    assert advice not in doctor(guest, status=0)
    guest.run(*damage.split())
    assert advice in doctor(guest, status=1)


def test_a_missing_permission_is_found(guest):
    assert "group" in guest.run("su", "outsider", "-c", "agentgatt doctor", status=1).stdout


def test_a_missing_bond_is_found(guest, device):
    assert "agentgatt pair" in doctor(guest, device.name, status=1)


def test_a_lost_bond_is_found(guest, paired):
    assert "agentgatt pair" not in doctor(guest, paired.name, status=0)
    paired.lose_bonds()
    assert "agentgatt pair" in doctor(guest, paired.name, status=1)


def test_a_missing_service_is_found(guest, agentgatt, radio, tmp_path):
    with BumbleDevice(agentgatt, radio, tmp_path) as other:
        other.switch_on("--without-service")
        assert "lacks the AgentGATT service" in doctor(guest, other.name, status=1)
