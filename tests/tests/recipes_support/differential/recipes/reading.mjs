// @ts-check
// Every way of reading stdin. The way is chosen by the request's length, which can be had without reading it.
import fs from 'node:fs';
import fsPromises from 'node:fs/promises';
import { stdin } from 'node:process';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

/** @type {(() => string | Promise<string>)[]} */
const WAYS = [
  () => fs.readFileSync(0, 'utf8'),
  () => fs.readFileSync(stdin.fd, 'utf8'),
  () => fs.readFileSync('/dev/stdin', 'utf8'),
  () => fsPromises.readFile('/dev/stdin', 'utf8'),
  () => text(stdin),
  () => text(fs.createReadStream('', { fd: 0 })),
  () => new Promise((resolve) => createInterface({ input: stdin }).once('line', resolve)),
  () => new Promise((resolve) => {
    let all = '';
    stdin.setEncoding('utf8').on('data', (chunk) => (all += chunk)).on('end', () => resolve(all));
  }),
  () => new Promise((resolve) => {
    let all = '';
    const drain = () => {
      for (let chunk; (chunk = stdin.read()) !== null; ) all += chunk;
    };
    setTimeout(() => stdin.setEncoding('utf8').on('readable', drain).on('end', () => resolve(all)), 5);
  }),
  () => {
    const buffer = Buffer.alloc(1 << 20);
    let length = 0;
    for (let read; (read = fs.readSync(0, buffer, length, 1000, null)) > 0; ) length += read;
    return buffer.toString('utf8', 0, length);
  },
];

const way = fs.fstatSync(0).size % WAYS.length;
const { itemId, input } = JSON.parse(await WAYS[way]());
console.log(JSON.stringify({ ok: true, output: { way, itemId, input, isTTY: stdin.isTTY ?? null } }));
