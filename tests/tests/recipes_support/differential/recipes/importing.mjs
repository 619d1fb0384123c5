// @ts-check
// Every way of importing that needs Node's own loader. The test adds the JSON, CommonJS and node_modules files.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
// @ts-expect-error: the test adds package.json
import * as counter from '#counter';
// @ts-expect-error: the test adds node_modules
import legacy, { named } from 'legacy';
// @ts-expect-error: the test adds node_modules
import modern from 'modern/part';

const require = createRequire(import.meta.url);
const attribute = process.versions.node.startsWith('18.') ? 'assert' : 'with';

/** @type {Record<string, () => unknown>} */
const CASES = {
  'node-modules': () => [legacy.loads, named, modern, require('legacy') === legacy],
  'dynamic': async () => [(await import('../lib/counter.mjs')) === counter, (await import('node:path')).sep],
  // @ts-expect-error: the test adds the file
  'json': async () => [(await import('../lib/data.json', { [attribute]: { type: 'json' } })).default, require('../lib/data.json')],
  'beside-itself': () => readFileSync(new URL('../lib/data.json', import.meta.url), 'utf8'),
  'meta': () => [import.meta.filename?.slice(-13), import.meta.resolve?.('modern/part').slice(-15), import.meta.url.split('/').slice(-2), require.main ?? null],
  // @ts-expect-error: it is missing on purpose
  'missing': () => import('../lib/missing.mjs').catch((error) => error.code),
  'worker': () => new Promise((resolve) => {
    new Worker('require("node:worker_threads").parentPort.postMessage(6 * 7)', { eval: true }).once('message', resolve);
  }),
};

const output = await CASES[JSON.parse(readFileSync(0, 'utf8')).itemId]();
console.log(JSON.stringify({ ok: true, output }));
