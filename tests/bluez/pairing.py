"""What a person does to pair."""

import contextlib


def pair(guest, device, read=str, says=""):
    """Types what `read` makes of the passkey that the device shows. Returns the exit status."""
    with guest.start("agentgatt", "pair", device.name) as pairing:
        with contextlib.suppress(EOFError):
            pairing.expect("Enter the passkey")
            pairing.type(read(device.console.passkey()))
        status = pairing.wait()
    assert says in "".join(pairing.lines)
    return status
