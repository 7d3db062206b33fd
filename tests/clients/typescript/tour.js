// Takes the official TypeScript client on the tour of ../tour.py, and prints what it saw as JSON.
// Usage: node tour.js (v1 | legacy | auto) (URL | COMMAND ARGUMENT...)

import { setTimeout as sleep } from "node:timers/promises";

const [mode, server, ...args] = process.argv.slice(2);

const modules =
  mode === "v1"
    ? ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js"]
    : ["client", "client/stdio"];
const { Client, StdioClientTransport, StreamableHTTPClientTransport } = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))),
);

const transport = server.startsWith("http:")
  ? new StreamableHTTPClientTransport(new URL(server))
  : new StdioClientTransport({ command: server, args, env: process.env });
const client = new Client({ name: "tour", version: "1" }, { versionNegotiation: { mode } });

// Every version of the client tells its transport which revision was agreed.
let version;
const setVersion = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (agreed) => {
  version = agreed;
  setVersion?.(agreed);
};

function call(name, values, options) {
  const params = { name, arguments: values };
  return mode === "v1"
    ? client.callTool(params, undefined, options)
    : client.callTool(params, options);
}

async function motor() {
  const { contents } = await client.readResource({ uri: "agentgatt:///motor/state" });
  return JSON.parse(contents[0].text);
}

async function cancelAMove() {
  const abort = new AbortController();
  const options = { signal: abort.signal, onprogress: () => abort.abort() };
  await call("motor_step_move", { steps: 100000 }, options).catch((error) => {
    if (!abort.signal.aborted) throw error;
  });
  while ((await motor()).moving) await sleep(50);
  const stopped = await motor();
  await sleep(200);
  return [stopped, await motor()];
}

await client.connect(transport);
const progress = [];
const onprogress = (step) => progress.push([step.progress, step.total]);
const seen = {
  version,
  tools: (await client.listTools()).tools,
  echo: await call("sys_echo", { text: 'a "quoted"\nlíne ✓' }),
  temperature: await call("sensor_temp_read", {}),
  refusal: await call("led_set", { level: 101 }),
  move: await call("motor_step_move", { steps: 1000 }, { onprogress }),
  progress,
  moved: await motor(),
  cancelled: await cancelAMove(),
  prompt: await client.getPrompt({ name: "diagnose", arguments: { symptom: "it hums" } }),
};
await client.close();
console.log(JSON.stringify(seen));
