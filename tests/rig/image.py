"""The guest's kernel and initial RAM disk, made from Debian's packages.

The packages are unpacked and not installed, so that they change neither how this machine boots
nor which services it runs.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from rig.process import TESTS

UNPACKED = TESTS.parent / "target" / "guest"
FILES = Path(__file__).with_name("guest_files")
PROGRAMS = [
    "bin/busybox",
    "usr/bin/bluetoothctl",
    "usr/bin/btattach",
    "usr/bin/btmgmt",
    "usr/sbin/bluetoothd",
]


def unpack():
    UNPACKED.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=UNPACKED.parent) as folder:
        folder = Path(folder)
        # Package lists of its own: the system's may be stale, and only root can refresh them.
        (folder / "lists/partial").mkdir(parents=True)
        own = [f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
        subprocess.run(["apt-get", *own, "update"], check=True)
        depends = subprocess.check_output(["apt-cache", *own, "depends", "linux-image-amd64"])
        kernel = re.search(r"Depends: (linux-image-\S+)", depends.decode())[1]
        download = ["apt-get", *own, "download", kernel, "bluez", "busybox-static"]
        subprocess.run(download, cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, folder / "root"], check=True)
        (folder / "root").rename(UNPACKED)


def build(folder):
    """Returns the kernel's path and the RAM disk's, which is made in `folder`."""
    if not UNPACKED.exists():
        unpack()
    root = shutil.copytree(FILES, folder / "root")
    for program in PROGRAMS:
        shutil.copy(UNPACKED / program, root / "bin")
    (root / "modules").mkdir()
    wanted = (FILES / "etc/modules").read_text().split()
    for module in UNPACKED.glob("lib/modules/**/*.ko"):
        if module.stem in wanted:
            shutil.copy(module, root / "modules")

    ram_disk = folder / "initrd"
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    cpio = [UNPACKED / "bin/busybox", "cpio", "-o", "-H", "newc", "-R", "0:0", "-F", ram_disk]
    subprocess.run(cpio, input=names, text=True, cwd=root, check=True)
    return next(UNPACKED.glob("boot/vmlinuz-*")), ram_disk
