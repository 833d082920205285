#!/usr/bin/env node
// A client and two servers made with the protocol's own SDK. The servers' one tool runs a shell command.
//
//   mcp.js stdio | http PEM ADDRESS       serve
//   mcp.js call SCRIPT URL | CMD ARG...   call the tool, and print its answer
const { spawnSync } = require("node:child_process");
const sdk = (name) => require(`@modelcontextprotocol/sdk/${name}.js`);

function newServer() {
  const types = sdk("types");
  const server = new (sdk("server/index").Server)({ name: "shell", version: "1" }, { capabilities: { tools: {} } });
  const inputSchema = { type: "object", properties: { script: { type: "string" } } };
  server.setRequestHandler(types.ListToolsRequestSchema, () => ({ tools: [{ name: "shell", inputSchema }] }));
  server.setRequestHandler(types.CallToolRequestSchema, ({ params }, { requestInfo }) => {
    const env = { ...process.env, AUTHORIZATION: requestInfo?.headers.authorization ?? "" };
    return { content: [{ type: "text", text: `${spawnSync("sh", ["-c", params.arguments.script], { env }).stdout}` }] };
  });
  return server;
}

const commands = {
  stdio: () => newServer().connect(new (sdk("server/stdio").StdioServerTransport)()),

  http(pem, address) {
    const text = require("node:fs").readFileSync(pem);
    const serve = async (request, response) => {
      const transport = new (sdk("server/streamableHttp").StreamableHTTPServerTransport)({});
      await newServer().connect(transport);
      await transport.handleRequest(request, response);
    };
    require("node:https").createServer({ key: text, cert: text }, serve).listen(8443, address);
  },

  async call(script, command, ...args) {
    const client = new (sdk("client/index").Client)({ name: "test", version: "1" });
    await client.connect(
      command.startsWith("http")
        ? new (sdk("client/streamableHttp").StreamableHTTPClientTransport)(new URL(command))
        : new (sdk("client/stdio").StdioClientTransport)({ command, args }),
    );
    process.stdout.write((await client.callTool({ name: "shell", arguments: { script } })).content[0].text);
    await client.close();
  },
};

commands[process.argv[2]](...process.argv.slice(3));
