// @ts-check
// A recipe that does what is known to go wrong after a fork. Its first line must be what a fresh process prints, and no
// two children may share a word of its second.
import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { pid } from 'node:process';
import { setTimeout as sleep } from 'node:timers/promises';

const hash = createHash('sha256');
for await (const chunk of process.stdin) hash.update(chunk);

// Enough garbage for both of V8's collectors.
/** @type {unknown[]} */
let kept = [];
for (let round = 0; round < 12; round += 1) {
  kept = [kept.at(-1), Array.from({ length: 20_000 }, (_, index) => ({ index })), new ArrayBuffer(16 << 20)];
  hash.update(String(kept.length));
}
await sleep(1);
hash.update(await readFile(new URL(import.meta.url)));
await WebAssembly.instantiate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]));

const ending = [hash.digest('hex')];
process.once('beforeExit', () => setImmediate(() => ending.push('revived')));
process.on('exit', (status) => {
  console.log(...ending, status);
  console.log(pid, Math.random(), randomUUID(), randomBytes(8).toString('hex'));
});
