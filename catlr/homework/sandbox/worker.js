// A worker that runs Python, in Deno or in a browser. It has no files and no network, and it
// imports nothing: everything arrives in messages.
//
//   { bundle }            Import the checks, and reply { snapshot } with the interpreter's memory.
//   { bundle, snapshot }  Resume from a snapshot, which is far faster, and reply { ready: true }.
//                         With `modules`, reuse that compiled code, and reply with it.
//   { job, data }         Run catlr.homework.jobs.run_job, and forward what it reports.
//
// Any failure is replied as { abort, cause }, after which the worker is unusable.

const PRELOADED_LIBRARY =
  /\/numpy\/(_core\/_multiarray_umath|linalg\/_umath_linalg|random\/).*\.so$/;
const RTLD_NOW = 2;
const WASM_PAGE_SIZE = 65536;
// Pyodide must take Deno for a browser, and Deno's Cache API writes to disk without permission.
const HIDDEN_GLOBALS = ["Deno", "process", "caches", "Worker"];

let pyodide;
let memoryLimit = Infinity; // bytes
let isMemoryExhausted = false;

/** Return a Map of the files in a bundle, which bundle.py describes. */
function readBundle(bundle) {
  let offset = bundle.indexOf("\n".charCodeAt(0)) + 1;
  const sizes = JSON.parse(new TextDecoder().decode(bundle.subarray(0, offset)));
  const files = new Map();
  for (const [path, size] of Object.entries(sizes)) {
    files.set(path, bundle.subarray(offset, offset + size));
    offset += size;
  }
  return files;
}

/** Return the export of one of Pyodide's two modules. Deno's import() is much slower. */
function evaluateModule(bytes) {
  const source = new TextDecoder()
    .decode(bytes)
    .replaceAll("import.meta.url", '"https://pyodide.invalid/"')
    .replace(/export(?: default |\{)(\w+)(?: as loadPyodide.*)?;\s*(\/\/.*\s*)?$/, ";return $1");
  return new Function(`"use strict";${source}`)();
}

// A snapshot holds memory only, not linked code. Linking NumPy's libraries before Python starts
// gives them the same addresses and function table indices in every worker.
function linkLibraries(module, paths) {
  for (const path of paths.filter((path) => PRELOADED_LIBRARY.test(path))) {
    const handle = module._dlopen(module.stringToNewUTF8(path), RTLD_NOW);
    module._dlsym(handle, module.stringToNewUTF8(`PyInit_${path.match(/(\w+)\.cpython/)[1]}`));
  }
}

/** V8 reuses the machine code of a binary for as long as any of these modules is alive. */
function compileModules(files) {
  const paths = [...files.keys()].filter((path) => PRELOADED_LIBRARY.test(path));
  return ["pyodide.asm.wasm", ...paths].map((path) => new WebAssembly.Module(files.get(path)));
}

async function startPython(files, options, compiledModule) {
  const paths = [...files.keys()].filter((path) => path.startsWith("/"));
  for (const name of HIDDEN_GLOBALS) {
    Object.defineProperty(globalThis, name, { value: undefined });
  }
  // Pyodide fetches two files: its standard library, and its binary.
  globalThis.fetch = async () => ({ ok: true, arrayBuffer: () => files.get("python_stdlib.zip") });
  WebAssembly.instantiateStreaming = async (_response, imports) => {
    const module = compiledModule ?? (await WebAssembly.compile(files.get("pyodide.asm.wasm")));
    return { module, instance: await WebAssembly.instantiate(module, imports) };
  };
  const createModule = evaluateModule(files.get("pyodide.asm.mjs"));
  return evaluateModule(files.get("pyodide.mjs"))({
    ...options,
    indexURL: "https://pyodide.invalid/",
    lockFileContents: { info: { abi_version: "2026_0" }, packages: {} },
    jsglobals: {},
    env: { PYTHONDONTWRITEBYTECODE: "1", PYTHONWARNINGS: "ignore" },
    stdout() {},
    stderr() {},
    async fsInit(FS) {
      for (const path of paths) {
        FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
        FS.createDataFile(path, null, files.get(path), true, false, true);
      }
    },
    createPyodideModule(module) {
      module.onRuntimeInitialized = () => {
        linkLibraries(module, paths);
        if (options._loadSnapshot) module.growMemory(options._loadSnapshot.length);
      };
      return createModule(module);
    },
  });
}

// Python raises MemoryError when its heap cannot grow.
const growMemory = WebAssembly.Memory.prototype.grow;
WebAssembly.Memory.prototype.grow = function (pageCount) {
  isMemoryExhausted = this.buffer.byteLength + pageCount * WASM_PAGE_SIZE > memoryLimit;
  if (isMemoryExhausted) throw new RangeError("The memory limit is exceeded.");
  return growMemory.call(this, pageCount);
};

async function handleMessage({ bundle, snapshot, modules, job, data }) {
  if (job) {
    memoryLimit = job.memory_mb * 1e6;
    if (data) pyodide.FS.writeFile("/tmp/data.npz", data);
    const report = (line) => postMessage(JSON.parse(line));
    pyodide.pyimport("catlr.homework.jobs").run_job(JSON.stringify(job), report);
  } else if (snapshot) {
    const files = readBundle(bundle);
    if (modules?.length === 0) modules.push(...compileModules(files));
    pyodide = await startPython(files, { _loadSnapshot: snapshot }, modules?.[0]);
    postMessage({ ready: true, modules });
  } else {
    const builder = await startPython(readBundle(bundle), { _makeSnapshot: true });
    builder.runPython("import catlr.homework.jobs; catlr.homework.jobs.warm_up()");
    const memory = builder.makeMemorySnapshot();
    postMessage({ snapshot: memory }, [memory.buffer]);
  }
}

globalThis.onmessage = ({ data }) =>
  handleMessage(data).catch((error) =>
    postMessage({ abort: isMemoryExhausted ? "MEMORY_LIMIT" : "EXIT", cause: String(error) }),
  );
