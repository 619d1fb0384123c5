// @ts-check
// Waits for an item, and only then lets any of the package's code run.
//
//   launcher.cjs fresh ENTRY [CACHE]   run one item, when a word arrives on descriptor 3
//   launcher.cjs spare ENTRY           the same, using the wait to load the modules and to warm Node up. It sends
//                                      the word back as it exits with 0, so that nobody waits for its memory to be freed
//   launcher.cjs template ENTRY        load and warm up, then fork a child for each item
//
// These scripts are no part of the confinement. The kernel applies that whatever happens here.
'use strict';

const fs = require('node:fs');

const [role, entry, cache] = process.argv.slice(2);
const CONTROL = 3;
const UNSETTLED_AWAIT = 13;
const { readSync, writeSync } = fs;
const word = Buffer.alloc(8);
let sayDone = () => {};
const later = setImmediate;

/** Stdin is a file in memory, so reading it need not start libuv's four threads. */
const fsInPlace = {
  __proto__: fs,
  /** @type {(fd: number, buffer: Buffer, offset: number, length: number, at: number | undefined, done: Function) => void} */
  read(fd, buffer, offset, length, at, done) {
    later(() => {
      let count;
      try {
        count = readSync(fd, buffer, offset, length, at ?? null);
      } catch (error) {
        return done(error);
      }
      return done(null, count, buffer);
    });
  },
};

/** Makes the process look like `node ENTRY`. */
function poseAsEntry() {
  process.argv.splice(1, Infinity, entry);
  process.execArgv.length = 0;
  delete process.mainModule;
  const stdin = /** @type {any} */ (process.stdin);
  const slot = Object.getOwnPropertySymbols(stdin).find((symbol) => stdin[symbol] === fs);
  if (slot) stdin[slot] = fsInPlace;
}

/** After a clean end, Node would spend milliseconds freeing what the kernel is about to. */
function skipTeardown() {
  const internals = /** @type {any} */ (process);
  const { emit } = internals;
  internals.emit = function emitThenExit(/** @type {string} */ event, /** @type {unknown[]} */ ...values) {
    const heard = emit.call(this, event, ...values);
    if (event === 'exit' && values[0] === 0 && !process.exitCode) {
      try {
        sayDone();
      } finally {
        internals.reallyExit(0);
      }
    }
    return heard;
  };
}

function waitForItem() {
  if (readSync(CONTROL, word) === 0) process.exit(0);
  if (role === 'spare') sayDone = () => void writeSync(CONTROL, word);
  else fs.closeSync(CONTROL);
}

/**
 * Ends the process as Node does when its main module throws, or never finishes a top-level await.
 * @param {(exitNaturally: () => void) => Promise<unknown>} evaluate
 */
async function runAsMain(evaluate) {
  const exitProcess = process.exit;
  let finished = false;
  skipTeardown();
  process.exit = function exit(...status) {
    finished = true;
    return exitProcess(...status);
  };
  process.on('exit', () => {
    if (!finished && !process.exitCode) process.exitCode = UNSETTLED_AWAIT;
  });
  try {
    await evaluate(exitProcess);
  } catch (error) {
    if (process.listenerCount('unhandledRejection') === 0) throw error;
    process.nextTick(() => {
      throw error;
    });
  } finally {
    finished = true;
  }
}

/**
 * Has Node's own loader read and compile all that the entry imports, then calls `gate`, then evaluates the entry.
 * The language fixes that order, provided that `gate` blocks and returns no promise.
 * @param {() => void} gate
 */
function importBehind(gate) {
  const key = 'aumos.gate';
  Reflect.set(globalThis, key, () => {
    Reflect.deleteProperty(globalThis, key);
    gate();
  });
  const inline = (/** @type {string} */ source) => `data:text/javascript,${encodeURIComponent(source)}`;
  const imports = [inline(`globalThis['${key}']()`), require('node:url').pathToFileURL(entry).href];
  return import(inline(imports.map((url) => `import ${JSON.stringify(url)};`).join('')));
}

/** Only the module that Node started with sees `import.meta.main`, so one that may ask cannot be imported. */
function mayAskIfMain() {
  return /\bimport\s*\.\s*meta\b(?!\.(?:url|dirname|filename|resolve)\b)/.test(fs.readFileSync(entry, 'utf8'));
}

async function loadAhead() {
  const { warmStreams, warmImports } = require('./warm-up.cjs');
  const template = role === 'template' ? require('./template.cjs') : undefined;
  await warmStreams(fsInPlace, template ? 20 : 1);
  template?.compileEagerly();
  await runAsMain((exitNaturally) =>
    importBehind(() => {
      warmImports();
      if (template) template.serve(exitNaturally);
      else waitForItem();
    }),
  );
}

/** @param {string} reason */
function giveUp(reason) {
  fs.writeSync(2, `${reason}\n`);
  process.exit(1);
}

if (parseInt(process.versions.node, 10) < 18) giveUp(`recipes need Node 18 or later, and this is ${process.version}`);
poseAsEntry();
if (cache) {
  runAsMain(async () => {
    const main = await require('./code-cache.cjs').link(cache);
    waitForItem();
    await main.evaluate();
  });
} else if (role !== 'fresh' && !mayAskIfMain()) {
  loadAhead();
} else if (role === 'template') {
  giveUp('the recipe may read import.meta.main, which only a fresh process can give it');
} else {
  waitForItem();
  require('node:module').runMain(entry);
}
