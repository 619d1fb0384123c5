// @ts-check
// Runs the parts of Node that nearly every recipe uses, on data of our own, so that they are compiled before an item comes.
'use strict';

const fs = require('node:fs');

/**
 * @param {any} stdinFs the file functions that stdin reads through
 * @param {number} rounds
 */
exports.warmStreams = async function warmStreams(stdinFs, rounds) {
  const open = () => fs.createReadStream('', { fd: fs.openSync(__filename, 'r'), autoClose: false, fs: stdinFs });
  for (let round = 0; round < rounds; round += 1) {
    const [iterated, listenedTo] = [open(), open().setEncoding('utf8')];
    const chunks = [];
    for await (const chunk of iterated) chunks.push(chunk);
    await new Promise((resolve) => listenedTo.on('data', String).on('end', () => resolve(undefined)));
    JSON.parse(JSON.stringify([Buffer.concat(chunks).toString('utf8'), fs.readFileSync(__filename, 'utf8')]));
    await new Promise((resolve) => process.stdout.write('', resolve));
    for (const stream of [iterated, listenedTo]) fs.closeSync(Reflect.get(stream, 'fd'));
  }
};

/** Warms what the recipe turned out to import. Nothing here may draw random numbers, which children would then share. */
exports.warmImports = function warmImports() {
  if (Reflect.get(process, 'moduleLoadList').includes('NativeModule crypto')) {
    require('node:crypto').createHash('sha256').update('').digest('hex');
  }
};
