// Runs jobs in Python (see catlr/homework/sandbox/worker.js), isolated from the app.
//
// The worker lives in a sandboxed frame. Its origin is opaque, so it cannot open the app's storage,
// and the frame's policy forbids every request. Treat its messages as the student's own text.
import { createElement } from "./dom.js";
import { fetchSource } from "./loader.js";

const FRAME_HTML = `<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' data:; worker-src data:">
<script>
  onmessage = ({ data: source, ports: [port] }) => {
    const url = "data:text/javascript," + encodeURIComponent(source);
    const worker = new Worker(url, { type: "module" });
    worker.onmessage = ({ data }) => port.postMessage(data);
    worker.onerror = (event) => port.postMessage({ abort: "EXIT", cause: event.message });
    port.onmessage = ({ data }) => (data ? worker.postMessage(data) : worker.terminate());
  };
</script>`;
const STEP_TIMEOUT_MS = 10_000;
const MEMORY_LIMIT_MB = 1000;
const MAX_ATTEMPTS = 10;

/** Resolve to the result of `createRequest(store)` on the snapshot cache, or to undefined. */
function accessCache(createRequest) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("catlr-python");
    opening.onupgradeneeded = () => opening.result.createObjectStore("snapshots");
    opening.onerror = reject;
    opening.onsuccess = () => resolve(opening.result);
  })
    .then((database) => {
      const transaction = database.transaction("snapshots", "readwrite");
      const request = createRequest(transaction.objectStore("snapshots"));
      database.close();
      return new Promise((resolve, reject) => {
        transaction.oncomplete = () => resolve(request.result);
        transaction.onabort = reject;
      });
    })
    .catch(() => undefined); // storage is off or full, so each visit builds the snapshot
}

async function fetchBundle(url, cache = "force-cache") {
  try {
    const { body } = await fetch(url, { cache });
    return await new Response(body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  } catch (error) {
    if (cache === "reload") throw error;
    return fetchBundle(url, "reload"); // the cache may hold an error page
  }
}

function createWorker(source) {
  const { port1: port, port2 } = new MessageChannel();
  const frame = createElement("iframe", { sandbox: "allow-scripts", srcdoc: FRAME_HTML });
  frame.hidden = true;
  frame.onload = () => frame.contentWindow.postMessage(source, "*", [port2]);
  document.body.append(frame);
  return {
    /** Send `message`, and resolve to the first reply for which `isFinal` returns true. */
    exchange: (message, isFinal = () => true) =>
      new Promise((resolve) => {
        port.onmessage = ({ data }) => isFinal(data) && resolve(data);
        port.postMessage(message);
      }),
    terminate() {
      port.onmessage = null;
      port.postMessage(null);
      setTimeout(() => frame.remove(), 1000);
    },
  };
}

/** The snapshot is built by a worker that has run no student's code. */
async function loadFiles(url) {
  const [source, bundleBuffer, cached] = await Promise.all([
    fetchSource(`${url}/worker.js`),
    fetchBundle(`${url}/python.bundle.gz`),
    accessCache((store) => store.get(url)),
  ]);
  const bundle = new Uint8Array(bundleBuffer);
  if (cached) return { source, bundle, snapshot: new Uint8Array(cached) };
  const builder = createWorker(source);
  const { snapshot, cause } = await builder.exchange({ bundle });
  builder.terminate();
  if (!snapshot) throw new Error(cause);
  await accessCache((store) => store.clear() && store.put(snapshot.buffer, url));
  return { source, bundle, snapshot };
}

/** Return a Python that runs one job at a time, from the files in the directory `url`. */
export function createPython(url) {
  let files, starting; // promises
  let interruptJob = () => {};

  function start() {
    files ??= loadFiles(url);
    starting ??= files.then(async ({ source, ...message }) => {
      const worker = createWorker(source);
      const { ready, cause } = await worker.exchange(message);
      if (!ready) throw new Error(cause);
      return worker;
    });
    return starting.catch((error) => {
      files = starting = undefined; // the next job tries again
      throw error;
    });
  }

  function discardWorker() {
    starting?.then((worker) => worker.terminate()).catch(() => {});
    starting = undefined;
  }

  /** Resolve to the final message, with the last `step`. `abort` is "STOPPED" after `stop()`. */
  async function runJob(job, onMessage, data) {
    let step, timer;
    const interruption = new Promise((resolve) => {
      interruptJob = (abort) => resolve({ abort });
    });
    const worker = await Promise.race([start(), interruption]);
    if (worker.abort) return worker;
    const isFinal = (message) => {
      if (message.step && !job.action) {
        step = message.step;
        clearTimeout(timer);
        timer = setTimeout(interruptJob, STEP_TIMEOUT_MS, "TIMEOUT");
      }
      onMessage(message);
      return message.checks || message.abort || "done" in message;
    };
    const message = { job: { aborted_steps: {}, ...job, memory_mb: MEMORY_LIMIT_MB }, data };
    const result = await Promise.race([worker.exchange(message, isFinal), interruption]);
    clearTimeout(timer);
    if (result.abort) discardWorker();
    return { ...result, step };
  }

  const describeJob = (source) => ({ name: "a.py", files: { "a.py": source }, shows_output: true });

  return {
    start,
    stop: () => interruptJob("STOPPED"),
    close() {
      interruptJob("STOPPED");
      discardWorker();
    },
    /** Run an action of playground.py. */
    runAction: (source, options, onMessage, data) =>
      runJob({ ...describeJob(source), ...options }, onMessage, data),
    /** Check `source`. If a step ends the worker, another skips it and checks the rest. */
    async check(source, onMessage) {
      const job = { ...describeJob(source), aborted_steps: {} };
      for (let attempt = 1; ; attempt++) {
        const result = await runJob(job, onMessage);
        const canRetry = result.abort && result.abort !== "STOPPED" && attempt < MAX_ATTEMPTS;
        if (!canRetry || result.step in job.aborted_steps) return result;
        job.aborted_steps[result.step] = result.abort;
      }
    },
  };
}
