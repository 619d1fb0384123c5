// @ts-check
// V8's code cache for a recipe's modules, which saves a fresh process a third of its time.
//
// Node's loader takes no cache, so `link` stands in for it. It does so only for plain recipes, where the two cannot
// differ: static imports of `.mjs` files and of Node's own modules. Any other recipe gets no cache.
//
//   code-cache.cjs ENTRY   prints the cache, or nothing. It compiles the package's code and runs none of it.
//
// A cache is the length of a JSON list of rows (4 bytes), the list, and each row's bytes. It never outlives its run.
'use strict';

const fs = require('node:fs');
const vm = require('node:vm');

/**
 * @typedef {object} Row
 * @property {string} path
 * @property {string} url
 * @property {number} size
 * @property {Record<string, number | string>} imports by specifier, a row's index or the name of a module of Node's
 */

/** Anything that could reach the loader while the recipe runs. A match in a comment only costs the cache. */
const REACHES_LOADER = /\bimport\s*(?:\(|\/[*/]|\.\s*(?:\/[*/]|source|defer|meta\b(?!\.url\b)))|\beval\b|\bFunction\s*\(|getBuiltinModule/;
const LOADER_MODULES = /^(?:node:)?(?:module|vm|worker_threads|test|repl|inspector)\b/;

/**
 * @param {string} source
 * @param {vm.SourceTextModuleOptions} options
 */
function compile(source, options) {
  // The warning that this API is experimental would end up in what a checker printed.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const module = new vm.SourceTextModule(source, options);
  process.emitWarning = emitWarning;
  return module;
}

/** @param {string} name */
function builtin(name) {
  const exported = require(name);
  const bindings = [...Object.entries(exported), ['default', exported]];
  const bind = () => bindings.forEach(([key, value]) => module.setExport(key, value));
  const module = new vm.SyntheticModule(bindings.map(([key]) => key), bind, { identifier: name });
  return module;
}

/**
 * @param {string} cache a file that `build` wrote
 * @returns {Promise<vm.Module>} the entry, ready to evaluate
 */
exports.link = async function link(cache) {
  const bytes = fs.readFileSync(cache);
  let offset = 4 + bytes.readUInt32LE(0);
  /** @type {Row[]} */
  const rows = JSON.parse(bytes.toString('utf8', 4, offset));
  /** @type {vm.Module[]} */
  const modules = rows.map(({ path, url, size }) =>
    compile(fs.readFileSync(path, 'utf8'), {
      identifier: url,
      cachedData: bytes.subarray(offset, (offset += size)),
      initializeImportMeta: (meta) => void (meta.url = url),
    }),
  );
  const builtins = new Map();
  await modules[0].link((specifier, importer) => {
    const target = rows[modules.indexOf(importer)].imports[specifier];
    if (typeof target === 'number') return modules[target];
    if (!builtins.has(target)) builtins.set(target, builtin(target));
    return builtins.get(target);
  });
  return modules[0];
};

/**
 * @param {string} entry
 * @returns {Promise<Buffer>} rejected unless the recipe is plain
 */
async function build(entry) {
  const { isBuiltin } = require('node:module');
  const { fileURLToPath, pathToFileURL } = require('node:url');
  /** @type {{ row: Row, module: vm.Module, bytes: Buffer }[]} */
  const files = [];
  const indexOf = (/** @type {string} */ path) => {
    const known = files.findIndex(({ row }) => row.path === path);
    if (known >= 0) return known;
    const source = fs.readFileSync(path, 'utf8');
    if (fs.realpathSync(path) !== path || REACHES_LOADER.test(source)) throw new Error(`${path} is not plain`);
    const url = pathToFileURL(path).href;
    const module = compile(source, { identifier: url });
    const bytes = /** @type {any} */ (module).createCachedData();
    return files.push({ row: { path, url, size: bytes.length, imports: {} }, module, bytes }) - 1;
  };
  await files[indexOf(entry)].module.link((specifier, importer, /** @type {any} */ extra) => {
    const { row } = /** @type {(typeof files)[0]} */ (files.find(({ module }) => module === importer));
    if (Object.keys(extra?.attributes ?? extra?.assert ?? {}).length === 0) {
      if (isBuiltin(specifier) && !LOADER_MODULES.test(specifier)) {
        return builtin((row.imports[specifier] = specifier.replace(/^(?:node:)?/, 'node:')));
      }
      if (/^\.\.?\/[^?#%]*\.mjs$/.test(specifier)) {
        return files[(row.imports[specifier] = indexOf(fileURLToPath(new URL(specifier, row.url))))].module;
      }
    }
    throw new Error(`${specifier} is not plain`);
  });
  const list = Buffer.from(JSON.stringify(files.map(({ row }) => row)));
  const length = Buffer.alloc(4);
  length.writeUInt32LE(list.length);
  return Buffer.concat([length, list, ...files.map(({ bytes }) => bytes)]);
}

if (require.main === module) build(process.argv[2]).then((cache) => fs.writeFileSync(1, cache), console.error);
