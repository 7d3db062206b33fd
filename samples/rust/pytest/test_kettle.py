"""Twister runs this, with the sample in QEMU."""

import json


def call(dut, words):
    dut.write(f"agentgatt call {words}\n".encode())
    lines = dut.readlines_until(regex='"id":')
    return [json.loads(line[line.index("{") :]) for line in lines if '"jsonrpc"' in line]


def test_tools_in_rust_and_in_c_answer(dut):
    dut.readlines_until(regex="The kettle is ready")

    [named] = call(dut, "board.name")
    assert "qemu_cortex_m3" in named["result"]["content"][0]["text"]

    *progress, boiled = call(dut, 'kettle.boil {"celsius":23}')
    assert progress[0]["method"] == "notifications/progress"
    assert boiled["result"]["structuredContent"] == {"celsius": 23}

    [refused] = call(dut, 'kettle.boil {"celsius":101}')
    assert "Argument 'celsius' must" in refused["result"]["content"][0]["text"]
