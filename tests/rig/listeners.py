"""The `agentgatt` command where it listens on a port that the system picks."""

from rig.process import Process


class Listener(Process):
    """`command` ends with the option that takes the address."""

    def __init__(self, name, command):
        super().__init__(name, [*command, "127.0.0.1:0"])
        self.port = self.expect(r"127\.0\.0\.1:(\d+)")[1]


class Simulator(Listener):
    def __init__(self, agentgatt):
        super().__init__("simulator", [agentgatt, "sim", "--listen"])
        self.device = f"tcp:127.0.0.1:{self.port}"


class HttpBridge(Listener):
    def __init__(self, agentgatt, *devices):
        super().__init__("bridge", [agentgatt, "serve", *devices, "--http"])
        self.url = f"http://127.0.0.1:{self.port}/mcp"
