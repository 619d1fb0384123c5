import fs from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(`${process.argv[2]}/`);
const { McpServer } = require('@modelcontextprotocol/sdk/server/mcp.js');
const { StdioServerTransport } = require('@modelcontextprotocol/sdk/server/stdio.js');
const { z } = require('zod');

/** @param {{ note: string }} input */
function keep({ note }) {
  fs.writeFileSync('/tmp/note', note);
  return { content: [{ type: 'text', text: `kept ${fs.readFileSync('/tmp/note', 'utf8')}` }] };
}

const server = new McpServer({ name: 'notes', version: '1.0.0' });
server.registerTool('keep', { inputSchema: { note: z.string() } }, keep);
await server.connect(new StdioServerTransport());
