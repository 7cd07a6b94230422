// The homework page: an editor, the checks, and training. Python runs in this browser.
import { createCleanup, getOrCreateInstance } from "./component.js";
import { createElement } from "./dom.js";
import { createEditor } from "./homework_editor.js";
import { createGuide, createMessage } from "./homework_guide.js";
import { createPython } from "./homework_python.js";
import { createConnection, readUnsavedDraft } from "./homework_server.js";
import { createTraining, TRAINING_HTML } from "./homework_training.js";

const HTML = `<div class="homework" data-part="root" data-state="loading">
  <div class="row functions" data-part="functions" role="group" aria-label="Functions"></div>
  <div class="desk">
    <div>
      <div class="editor" data-part="editor"></div>
      <div class="row">
        <button data-part="check" class="primary">Check</button>
        <button data-part="run">Run</button>
        <button data-part="stop">Stop</button>
        <button data-part="undo">Undo</button>
        <small>Ctrl+Enter checks. Esc, then Tab, leaves the editor.</small>
      </div>
      <p role="status" data-part="status">Loading Python. The first visit downloads 10 MB.</p>
      <div class="console" data-part="output" tabindex="0" role="log" aria-label="Output"></div>
    </div>
    <div class="guide">
      <h2 data-part="title"></h2>
      <div data-part="result" aria-live="polite"></div>
      <div data-part="lesson"></div>
      <table data-part="shapes" aria-label="Shapes"></table>
    </div>
  </div>
  <div class="row">
    <button data-part="open">Open a file</button>
    <input type="file" accept=".py,.ipynb" data-part="fileInput" hidden>
    <button data-part="saveScript">Download .py</button>
    <button data-part="saveNotebook">Download .ipynb</button>
    <button data-part="reset">Start again</button>
    <button data-part="handIn" hidden></button>
    <span role="status" data-part="fileStatus"></span>
  </div>
  ${TRAINING_HTML}
</div>`;
const STOPPED = "Stopped.";

function saveFile(text, download) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  createElement("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function createPage(parts, initial) {
  let component = initial;
  let serverDraft = initial.data.draft;
  let progress, reportedProgress, rejectWait;
  const { template, explanations, maxDraftLength, maxFileSize } = initial.data;
  const url = new URL(initial.data.runtimeUrl, document.baseURI).href;
  const area = { status: parts.status, output: parts.output };
  const python = createPython(url);
  python.start().catch(() => {}); // the first check reports a failure
  const server = createConnection(
    (message) => component.setTriggerValue("message", message),
    ({ roomError }, message) => {
      serverDraft = message.draft ?? serverDraft;
      if (!roomError) return;
      reportedProgress = undefined;
      parts.fileStatus.textContent = `Your teacher cannot see your progress. ${roomError}`;
    },
  );
  const showLine = (number) => editor.focusLine(number);
  const guide = createGuide(parts, initial.data, (name) => editor.showFunction(name), showLine);
  const unsaved = readUnsavedDraft();
  const editor = await createEditor(url, parts.editor, {
    text: unsaved ?? serverDraft ?? template,
    maxLength: maxDraftLength,
    onChange: () => server.setDraft(editor.getText()),
    onMove: guide.select,
    onSubmit: () => runExclusively(area, check),
  });

  /** Run `task` unless another is running. Its error becomes the status of `area`. */
  async function runExclusively({ status, output }, task) {
    if (parts.root.dataset.state === "busy") return;
    setState("busy");
    output.replaceChildren();
    try {
      await task();
    } catch (error) {
      status.textContent = error.message;
    }
    setState("idle");
  }

  // aria-disabled keeps the keyboard's focus on the button, which `disabled` would drop.
  function setState(state) {
    parts.root.dataset.state = state;
    for (const name of ["check", "run", "train", "choosePhoto", "stop", "stopTraining"]) {
      parts[name].ariaDisabled = String((state === "busy") !== name.startsWith("stop"));
    }
  }

  function showOutput({ output }, message) {
    const prefix = message.line ? `Line ${message.line}: ` : "";
    if ("output" in message) output.append(createMessage(prefix + message.output, "", showLine));
    if (message.error) output.append(createMessage(message.error, "failed", showLine));
  }

  function rejectAbort({ abort }) {
    if (abort) throw new Error(explanations[abort] ?? STOPPED);
  }

  async function check() {
    if (progress) parts.status.textContent = "Checking…";
    const result = await python.check(editor.getText(), (message) => showOutput(area, message));
    progress ??= {};
    rejectAbort(result);
    parts.status.textContent = guide.showChecks(result.checks);
    const isFunction = (item) => initial.data.sections.some(({ name }) => name === item.function);
    const checks = result.checks.filter(isFunction);
    progress = Object.fromEntries(checks.map((item) => [item.function, item.mistakes]));
    reportProgress();
  }

  function reportProgress() {
    const report = JSON.stringify([component.data.room, progress]);
    if (!component.data.room || !progress || report === reportedProgress) return;
    reportedProgress = report;
    server.sendProgress(progress);
  }

  /** Resolve to the action's result, or to null if the student's code raised an error. */
  async function runAction(target, job, onMessage, data) {
    const handleMessage = (message) => {
      showOutput(target, message);
      onMessage?.(message);
    };
    const result = await python.runAction(editor.getText(), job, handleMessage, data);
    rejectAbort(result);
    if (!result.done) target.status.textContent = "Your code stopped with an error.";
    return result.done;
  }

  /** Resolve to the file that was chosen in `input`, in base64. */
  async function readFile(input) {
    const [file] = input.files;
    input.value = ""; // so that the same file can be chosen again
    if (file.size > maxFileSize) throw new Error(`The file is over ${maxFileSize / 1e6} MB.`);
    const reader = new FileReader();
    await new Promise((onload, reject) => {
      const onerror = () => reject(new Error("The file cannot be read."));
      Object.assign(reader, { onload, onerror }).readAsDataURL(file);
    });
    return reader.result.split(",")[1] ?? "";
  }

  const withFileStatus = (task) => async () => {
    parts.fileStatus.textContent = "";
    parts.fileStatus.textContent = (await task().catch((error) => error.message)) ?? "";
  };

  function replaceCode(text) {
    editor.setText(text);
    server.flush();
    runExclusively(area, check);
    return "Undo brings back your earlier code.";
  }

  parts.check.onclick = () => runExclusively(area, check);
  parts.run.onclick = () =>
    runExclusively(area, async () => {
      parts.status.textContent = "Running…";
      if (await runAction(area, { action: "run" })) parts.status.textContent = "Your code has run.";
    });
  parts.stop.onclick = parts.stopTraining.onclick = () => {
    python.stop();
    rejectWait?.(new Error(STOPPED));
  };
  parts.undo.onclick = editor.undo;
  parts.open.onclick = () => parts.fileInput.click();
  parts.fileInput.onchange = withFileStatus(async () =>
    replaceCode(await server.request("open", await readFile(parts.fileInput))),
  );
  parts.reset.onclick = withFileStatus(async () => replaceCode(template));
  parts.saveScript.onclick = () => saveFile(editor.getText(), "neuron.py");
  parts.saveNotebook.onclick = withFileStatus(async () =>
    saveFile(await server.request("notebook", editor.getText()), "neuron.ipynb"),
  );
  parts.handIn.onclick = withFileStatus(async () => {
    await server.request("hand_in", editor.getText());
    return `Handed in at ${new Date().toLocaleTimeString()}. Handing in again replaces it.`;
  });
  const listeners = new AbortController();
  const { signal } = listeners;
  const flushOutside = ({ target }) => parts.root.contains(target) || server.flush();
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, flushOutside, { signal, capture: true });
  }
  document.addEventListener("visibilitychange", server.flush, { signal });

  const untilStopped = (promise) =>
    new Promise((resolve, reject) => {
      rejectWait = reject;
      promise.then(resolve, reject);
    });
  const page = { runAction, runExclusively, readFile, untilStopped, request: server.request };
  const selectDataset = createTraining(parts, page);
  if (unsaved !== null) server.setDraft(unsaved);
  server.flush();
  runExclusively(area, check);

  return {
    update(latest) {
      component = latest;
      const { draft, room, datasetId, settings, response } = latest.data;
      server.receive(response);
      if (draft !== serverDraft && !server.hasUnsavedDraft()) {
        serverDraft = draft; // from another tab, or from the workspace after a restart
        if (editor.getText() !== (draft ?? template)) editor.setText(draft ?? template, true);
      }
      selectDataset(datasetId, settings);
      Object.assign(parts.handIn, { hidden: !room, textContent: `Hand in to room ${room}` });
      reportProgress();
    },
    close() {
      for (const part of [python, server]) part.close();
      editor.destroy();
      listeners.abort();
    },
  };
}

export default function renderHomework(component) {
  const { parentElement } = component;
  const page = getOrCreateInstance(parentElement, HTML, (parts) => createPage(parts, component));
  page.then(({ update }) => update(component));
  return createCleanup(parentElement, () => page.then(({ close }) => close()));
}
