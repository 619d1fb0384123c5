import fs from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(`${process.env.LIBRARIES}/`);
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');

const { command, args, env } = JSON.parse(fs.readFileSync(process.env.AUMOS_MCP_CONFIG ?? '.mcp.json', 'utf8')).mcpServers.notes;
const client = new Client({ name: 'test', version: '1.0.0' });
await client.connect(new StdioClientTransport({ command, args, env: { ...process.env, ...env } }));
console.log((await client.callTool({ name: 'keep', arguments: { note: 'a note' } })).content[0].text);
await client.close();
