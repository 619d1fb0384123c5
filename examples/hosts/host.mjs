// @ts-check
// node host.mjs INSTANCE INVOCATION.json: has a manager judge a host's own book, following the run as it goes.

import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

/** @typedef {{ runId: string, event: string, tool?: string }} RunEvent */
/** @typedef {{ outcome: string, failure?: { code: string, message: string }, ruling?: object, journal: object | null }} RunResult */

/**
 * If this process dies, the supervisor's stdout closes, and that cancels the run.
 * @param {string} instance
 * @param {object} invocation
 * @param {(event: RunEvent) => void} onEvent
 * @returns {Promise<RunResult>}
 */
async function judge(instance, invocation, onEvent) {
  const args = ['run', '--events', '--wait', '--invocation', '-', instance];
  const supervisor = spawn('aumos-supervisor', args, { stdio: ['pipe', 'pipe', 'inherit'] });
  supervisor.stdin.end(JSON.stringify(invocation));
  for await (const line of createInterface({ input: supervisor.stdout })) {
    const message = JSON.parse(line);
    if ('outcome' in message) return message;
    onEvent(message);
  }
  throw new Error('the supervisor was killed; `aumos-supervisor runs list` says what became of the run');
}

const [instance, book] = process.argv.slice(2);
const invocation = JSON.parse(readFileSync(book, 'utf8'));
const { outcome, failure, ruling, journal } = await judge(instance, invocation, ({ event, tool }) => {
  console.error(event, JSON.stringify(tool) ?? '');
});
if (failure) {
  console.error(`${outcome}: ${JSON.stringify(failure)}`);
  process.exitCode = 1;
} else {
  console.log(JSON.stringify({ outcome, ruling, journal }));
}
