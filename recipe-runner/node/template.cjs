// @ts-check
// The script half of fork mode. fork.c has the other.
'use strict';

const { syncBuiltinESMExports } = require('node:module');
const { setFlagsFromString } = require('node:v8');
const { runInNewContext } = require('node:vm');

/**
 * @typedef {object} Addon
 * @property {() => number} serve
 * @property {(callback: (times: number) => void) => void} whenDry
 * @property {() => number} pid
 * @property {(status: number) => never} exit
 */
const loaded = { exports: /** @type {Addon} */ ({}) };
process.dlopen(loaded, `${__dirname}/fork.node`);
const addon = loaded.exports;

/** Compiles whole modules from now on. What the template leaves for later, every child compiles again. */
exports.compileEagerly = function compileEagerly() {
  setFlagsFromString('--no-lazy');
};

/** Children would each collect the garbage of loading, and copy the pages that it lies on. */
function collectGarbage() {
  setFlagsFromString('--expose-gc');
  const gc = runInNewContext('gc');
  setFlagsFromString('--no-expose-gc');
  gc();
}

/**
 * Sends every way of ending through the addon.
 * @param {() => void} exitNaturally runs the `exit` listeners and ends the process
 */
function takeOverExit(exitNaturally) {
  const internals = /** @type {any} */ (process);
  const handleUncaught = internals._fatalException;
  internals.reallyExit = (/** @type {unknown} */ status) => addon.exit(Number(status ?? 0) | 0);
  // A child that fails is run again in a fresh process, which is where the error gets printed.
  internals._fatalException = (/** @type {unknown[]} */ ...error) => handleUncaught(...error) || addon.exit(1);
  // A worker's own event loop would wait for threads that a child does not have.
  process.on('worker', () => addon.exit(1));
  addon.whenDry((times) => (times === 1 ? process.emit('beforeExit', Number(process.exitCode ?? 0)) : exitNaturally()));
}

/**
 * Never returns in the template. Returns in each child, confined, with its item on stdin.
 * @param {() => void} exitNaturally
 */
exports.serve = function serve(exitNaturally) {
  setFlagsFromString('--lazy');
  takeOverExit(exitNaturally);
  syncBuiltinESMExports();
  collectGarbage();
  setFlagsFromString(`--random-seed=${addon.serve()}`);
  Object.defineProperty(process, 'pid', { value: addon.pid() });
  syncBuiltinESMExports();
};
