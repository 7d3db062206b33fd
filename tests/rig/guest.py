"""A Linux computer with BlueZ, emulated by QEMU, whose adapter is on the virtual radio.

The guest has no network. Commands reach it by SSH over a virtio port, which gives each its own
standard streams and exit status.
"""

import contextlib
import shlex
import shutil
import subprocess

from rig import image
from rig.process import PATIENCE, Process


def qemu(folder, radio):
    kernel, ram_disk = image.build(folder)
    share = "local,security_model=none,readonly=on,multidevs=remap"
    options = [
        ("-accel", "tcg"),
        ("-m", "768"),
        ("-display", "none"),
        ("-serial", "stdio"),
        ("-kernel", kernel),
        ("-initrd", ram_disk),
        ("-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check"),
        ("-virtfs", f"{share},mount_tag=usr,path=/usr"),
        ("-virtfs", f"{share},mount_tag=opt,path={folder}/opt"),
        ("-device", "virtio-serial"),
        ("-chardev", f"socket,id=hci,path={radio.socket}"),
        ("-device", "virtconsole,chardev=hci"),
        ("-chardev", f"socket,id=ssh,path={folder}/port,server=on"),
        ("-device", "virtserialport,chardev=ssh"),
        ("-device", "virtio-rng"),
    ]
    return ["qemu-system-x86_64", "-nodefaults", "-no-reboot", *sum(options, ())]


class Guest(contextlib.ExitStack):
    """Has `agentgatt`, `bluetoothctl`, `bluetooth` (see guest_files/bin) and BusyBox to run."""

    def __init__(self, folder, radio, agentgatt):
        super().__init__()
        self._ssh = ["ssh", "-F", "none", "-S", str(folder / "ssh")]
        self.programs = folder / "opt"  # the guest's /opt
        self.programs.mkdir()
        shutil.copy(agentgatt, self.programs / "agentgatt")
        login = [
            "-M",
            "-oBatchMode=yes",
            "-oStrictHostKeyChecking=no",
            "-oUserKnownHostsFile=/dev/null",
            f"-oProxyCommand=socat - UNIX-CONNECT:{folder}/port",
            "root@guest",
            "echo logged in; cat",
        ]
        with contextlib.ExitStack() as booting:
            machine = booting.enter_context(Process("guest", qemu(folder, radio)))
            machine.expect("waiting for connection")
            booting.enter_context(Process("ssh", self._ssh + login)).expect("logged in")
            self.push(booting.pop_all())

    def command(self, *words):
        """The command line that, run on the host, runs `words` in the guest."""
        # Should the shared connection be gone, fail and do not look for a host called "guest".
        return [*self._ssh, "-oProxyCommand=false", "guest", shlex.join(words)]

    def start(self, *words):
        return Process(words[0], self.command(*words))

    def run(self, *words, status=0):
        """Runs a command to its end, which must come with `status`."""
        done = subprocess.run(
            self.command(*words), input="", capture_output=True, text=True, timeout=PATIENCE
        )
        print(f"$ {shlex.join(words)}\n{done.stdout}{done.stderr}", end="")
        assert done.returncode == status, f"{shlex.join(words)}: {done.stdout}{done.stderr}"
        return done
