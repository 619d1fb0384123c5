#!/usr/bin/env node
// @ts-check
// Every way of writing and ending, and all that is known to go wrong after a fork. It imports only what the code cache
// can link. Each case is an item.
import * as crypto from 'node:crypto';
import fs, * as fsNames from 'fs';
import { exit, pid } from 'node:process';
import { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { gunzip, gzipSync } from 'node:zlib';
import { bump, count, order } from '../lib/counter.mjs';
import '../lib/cycle.mjs';

export function hoisted() {
  return 'a hoisted function';
}
Promise.resolve().then(() => order.push('promise'));
process.nextTick(() => order.push('tick'));

const line = (/** @type {unknown} */ output) => `${JSON.stringify({ ok: true, output })}\n`;
const answer = (/** @type {unknown} */ output) => void process.stdout.write(line(output));
/** A module that exports `add`. */
const WASM = Buffer.from('0061736d0100000001070160027f7f017f030201000707010361646400000a09010700200020016a0b', 'hex');

/** @type {Record<string, () => unknown>} */
const CASES = {
  'console-log': () => console.log(line('한글 ✓').trim()),
  'write-sync': () => fs.writeSync(1, line(1)),
  'write-by-name': () => fs.writeFileSync('/dev/stdout', line(2)),
  'write-and-end': () => process.stdout.end(line(3)),
  'write-by-pipe': () => Readable.from([...line('in pieces')]).pipe(process.stdout),
  'exit-in-callback': () => process.stdout.write(line(4), () => process.exit(0)),
  'exit-after-a-large-write': () => (answer('x'.repeat(3 << 20)), exit()),
  'exit-listener': () => process.on('exit', answer),
  'exit-with-a-timer-left': () => (setInterval(() => {}, 1000).unref(), answer(5)),
  'before-exit': () => {
    let times = 0;
    process.on('beforeExit', () => (times += 1) < 3 && setTimeout(() => {}, 1)).on('exit', () => answer(times));
  },
  'error-handled': () => {
    process.on('uncaughtException', (error) => answer(error.message));
    throw new Error('handled');
  },
  'fails-by-exit-code': () => (answer(6), (process.exitCode = 3)),
  'fails-by-throwing': () => Promise.reject(new Error('thrown')),
  'fails-by-waiting-for-ever': () => (answer(7), new Promise(() => {})),
  'modules': () => setImmediate(() => answer([bump(), count, order, Object.keys(fsNames)])),
  'looks-like-main': () => {
    const { argv, execArgv, env } = process;
    answer([pathToFileURL(argv[1]).href === import.meta.url, argv.length, execArgv, env, 'mainModule' in process, Object.keys(globalThis)]);
  },
  'garbage-then-natural-exit': () => {
    /** @type {unknown[]} */
    let kept = [];
    for (let index = 0; index < 500_000; index += 1) kept = kept.length > 100_000 ? [] : (kept.push({ index, text: `${index}` }), kept);
    answer(kept.length);
  },
  'hot-loop': () => {
    let sum = 0;
    for (let index = 1; index < 2e6; index += 1) sum += Math.log(index) ** 1.5;
    answer(sum);
  },
  'thread-pool': async () => {
    const unzipped = await promisify(gunzip)(gzipSync(await fs.promises.readFile(new URL(import.meta.url))));
    answer((await promisify(crypto.pbkdf2)(unzipped, 'salt', 100, 16, 'sha256')).toString('hex'));
  },
  'webassembly-unawaited': () => void WebAssembly.instantiate(WASM).then((made) => answer(/** @type {any} */ (made.instance.exports).add(2, 3))),
  'signal-listener': () => (process.on('SIGTERM', () => {}), setTimeout(answer, 1, pid === process.pid)),
  'international': () => answer([(1234567.891).toLocaleString('ko-KR'), new Date(0).toLocaleString('en-US', { timeZone: 'Asia/Seoul' })]),
};

await CASES[JSON.parse(fs.readFileSync(0, 'utf8')).itemId]();
