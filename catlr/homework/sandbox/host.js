// Deno's main module: host.js WORKER BUNDLE [SNAPSHOT]
//
// With SNAPSHOT, it runs each line of standard input as a job, in a new worker, and prints the
// worker's messages as lines of JSON. Without it, it writes a new snapshot to standard output.
// Workers share compiled code, which is immutable, and nothing else.

const { Deno } = globalThis;
const [source, bundle, snapshot] = Deno.args.map((path) => Deno.readFileSync(path));
Deno.permissions.revokeSync({ name: "read" }); // the only permission, so a worker inherits none
const workerUrl = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
let modules = [];

function writeOutput(bytes) {
  for (let offset = 0; offset < bytes.length; ) {
    offset += Deno.stdout.writeSync(bytes.subarray(offset));
  }
}

function buildSnapshot() {
  const worker = new Worker(workerUrl, { type: "module" });
  worker.onmessage = ({ data }) => {
    if (data.abort) throw new Error(data.cause);
    writeOutput(data.snapshot);
    Deno.exit();
  };
  worker.postMessage({ bundle });
}

/** The worker never learns `id`, so it cannot print a line that counts for another job. */
function startJob({ id, ...job }) {
  const worker = new Worker(workerUrl, { type: "module" });
  const forwardMessage = ({ data }) => {
    if (data.checks || data.abort) worker.terminate();
    writeOutput(new TextEncoder().encode(`\n${id}${JSON.stringify(data)}\n`));
  };
  worker.onmessage = ({ data }) => {
    worker.onmessage = forwardMessage;
    if (!data.ready) return forwardMessage({ data });
    modules = data.modules;
    worker.postMessage({ job });
  };
  const copies = { bundle: bundle.slice(), snapshot: snapshot.slice() };
  worker.postMessage({ ...copies, modules }, [copies.bundle.buffer, copies.snapshot.buffer]);
}

async function serveJobs() {
  let line = "";
  for await (const text of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    line += text;
    if (text.endsWith("\n")) {
      startJob(JSON.parse(line));
      line = "";
    }
  }
  Deno.exit(); // the input ends when catlr does, even if catlr is killed
}

if (snapshot) await serveJobs();
else buildSnapshot();
