"""samples/mqtt, through a mosquitto on loopback."""

import contextlib
import json
import socket
import subprocess

import pytest

from rig.firmware import built
from rig.process import PATIENCE, Process

REQUEST, REPLY = "agentgatt/pump/request", "agentgatt/pump/reply"
DOSE = {"name": "pump.dose"}


class Broker:
    """A broker, and a client of it that reads the replies."""

    def __init__(self, stack, folder):
        self.stack = stack
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = str(free.getsockname()[1])
        self.address = ["-h", "127.0.0.1", "-p", self.port]
        settings = folder / "mosquitto.conf"
        settings.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\n")
        self.server = self.run("mosquitto", "-c", settings)
        self.server.expect("running")
        will = ["--will-topic", REQUEST]
        self.client = self.run("mosquitto_sub", *self.address, "-d", "-t", REPLY, *will)
        self.client.expect("Subscribed")

    def run(self, *command):
        return self.stack.enter_context(Process(command[0], ["stdbuf", "-oL", *command]))

    def device(self):
        device = self.run(built("MQTT"), f"--port={self.port}")
        device.expect("Serving")
        return device

    def send(self, method, params, *options):
        message = json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, "params": params})
        command = ["mosquitto_pub", *self.address, "-t", REQUEST, "-m", message, *options]
        subprocess.run(command, check=True, timeout=PATIENCE)

    def reply(self):
        return json.loads(self.client.expect(r"^\{.*")[0])

    def ask(self, *request):
        self.send(*request)
        return self.reply()

    def dose(self):
        return self.ask("tools/call", DOSE)["result"]["content"][0]["text"]


@pytest.fixture
def broker(tmp_path):
    built("MQTT")
    with contextlib.ExitStack() as stack:
        yield Broker(stack, tmp_path)


def test_it_initializes_lists_and_calls(broker):
    broker.device()
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client}
    started = broker.ask("initialize", params)
    assert (started["id"], started["result"]["serverInfo"]["name"]) == (7, "pump")
    tools = broker.ask("tools/list", {})["result"]["tools"]
    assert {tool["name"] for tool in tools} == {"pump.dose", "pump.flush"}
    assert [broker.dose(), broker.dose()] == ["Dose 1", "Dose 2"]


def test_a_retained_call_does_not_run(broker):
    broker.send("tools/call", DOSE, "--retain")
    broker.device()
    assert "Not run" in broker.reply()["error"]["message"]
    assert broker.dose() == "Dose 1"


@pytest.mark.parametrize("qos", ["1", "2"])
def test_a_call_that_could_be_redelivered_does_not_run(broker, qos):
    broker.device()
    assert "QoS 0" in broker.ask("tools/call", DOSE, "-q", qos)["error"]["message"]
    assert broker.dose() == "Dose 1"


def test_a_call_from_while_it_was_away_does_not_run(broker):
    broker.device().stop()
    broker.send("tools/call", DOSE, "-q", "1")
    broker.device()
    assert broker.dose() == "Dose 1"


def test_a_message_that_is_too_long_is_refused_and_the_next_is_served(broker):
    broker.device()
    refusal = broker.ask("tools/call", {**DOSE, "padding": "x" * 3000})
    assert "maxMessageSize" in refusal["error"]["message"]
    assert broker.dose() == "Dose 1"


@pytest.mark.parametrize("lost", ["client", "server"])
def test_the_pump_stops_when_the_client_or_the_broker_is_killed(broker, lost):
    device = broker.device()
    broker.send("tools/call", {"name": "pump.flush"})
    device.expect("The pump is on")
    getattr(broker, lost).stop()
    device.expect("The pump is off")
