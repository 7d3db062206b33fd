agentgatt token key bridge.key
agentgatt token mint agent.token --key-file bridge.key --scope 'motor.*,sensor.read' --ttl 8h
agentgatt serve sim --key-file bridge.key --token-file agent.token
