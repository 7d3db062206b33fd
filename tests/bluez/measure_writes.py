"""Times BlueZ's ways to write, for docs/performance.md. Pytest runs it only when it is named."""

import shutil

import pytest

from rig.process import TESTS


@pytest.mark.timeout(900)
def test_no_way_to_write_loses_a_call(guest, paired):
    shutil.copy(TESTS.parent / "target/release/bluez-writes", guest.programs)
    with guest.start("/opt/bluez-writes", paired.address) as measurement:
        measurement.expect("each with its own reply", timeout=840)
        assert measurement.wait() == 0
