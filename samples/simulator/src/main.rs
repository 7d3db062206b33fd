//! Serves the pump to an agent, on the port that is its argument or else on a free one.

unsafe extern "C" {
    safe static pump_firmware: agentgatt_sim::Firmware;
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let port = std::env::args().nth(1).map_or(Ok(0), |port| port.parse())?;
    Ok(pump_firmware.listen(port).await?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::pump_firmware;

    #[tokio::test]
    async fn the_pump_stops_after_its_time() -> std::io::Result<()> {
        let mut pump = pump_firmware.client();
        let run = pump.call("pump.run", json!({"time": 20})).await?;
        assert_eq!(run["content"][0]["text"], "done");
        let state = pump.call("pump.state", json!({})).await?;
        assert_eq!(state["content"][0]["text"], "off");
        Ok(())
    }

    #[tokio::test]
    async fn a_time_of_zero_and_an_unknown_tool_are_refused() -> std::io::Result<()> {
        let mut pump = pump_firmware.client();
        let run = pump.call("pump.run", json!({"time": 0})).await?;
        assert_eq!(run["isError"], true);
        let unknown = pump.call("pump.prime", json!({})).await.unwrap_err();
        assert!(unknown.to_string().contains("\"code\""), "{unknown}");
        Ok(())
    }
}
