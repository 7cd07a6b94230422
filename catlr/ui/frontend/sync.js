// The browser's end of the exchange with catlr/sessions/channel.py.
import { buildChunks, findMissingOffsets, incoming, receiveChunks } from "./chunks.js";
import { findReferences } from "./database.js";
import * as local from "./workspace.js";

const INITIAL_TIMEOUT_MS = 3000; // it doubles with each retry, to allow for slow links
const MAX_TIMEOUT_MS = 64_000;
const SCOPED_KEY = /^projects\/([^/]+)\/(?:images|features)\//; // sent only when a page asks

const { workspace, tabChannel } = local;
const listeners = new Map(); // by element
const retiredChannels = new Set();

/** The keys of the uploads that this tab applies. */
export const ownUploads = new Set();
/** By request id, a function to call with the bytes of a download. */
export const downloadHandlers = new Map();

let tasks = local.loadRecords().then(adoptUploads); // the end of the queue of operations
let taskCount = 0;
let server; // { reply, records, scopes, savedSequence, messageId }: the session, as far as we know
let sendTrigger;
let retryTimer; // set while a message is unacknowledged
let isMessageDue = false;
let isReconnected = false;
let isStopped = false;

// Streamlit has no public event for its state. After a restart it reconnects without a rerun.
const app = document.querySelector("[data-test-connection-state]");
const isConnected = () => (app?.dataset.testConnectionState ?? "CONNECTED") === "CONNECTED";
const isRunning = () => ["running", "rerunRequested"].includes(app?.dataset.testScriptState);
if (app) {
  new MutationObserver((mutations) => {
    const hasChanged = mutations.some(({ attributeName }) => attributeName.includes("connection"));
    if (hasChanged) enqueueTask(handleConnectionChange);
    else if (isMessageDue) enqueueTask();
  }).observe(app, { attributeFilter: ["data-test-connection-state", "data-test-script-state"] });
}
tabChannel.onmessage = ({ data }) => {
  if (data === "clear") return clearAllWork(false);
  if (data === "changed" && document.hidden) return; // it would rerun a page that nobody sees
  enqueueTask(() => local.loadRecords().then(() => data === "closed" && adoptUploads()));
};
addEventListener("pagehide", () => tabChannel.postMessage("closed"));
addEventListener("visibilitychange", () => document.hidden || enqueueTask(local.loadRecords));

// When the app is updated, an open page loads this module again, and the new copy takes over.
dispatchEvent(new Event("catlr-store-loaded"));
addEventListener("catlr-store-loaded", stopExchange);
addEventListener("beforeunload", (event) => {
  if (!isStopped && local.hasUnsavedChanges()) event.preventDefault();
});

function stopExchange() {
  isStopped = true;
  cancelRetry();
}

function adoptUploads() {
  for (const key of workspace.records.keys()) if (key.startsWith("uploads/")) ownUploads.add(key);
}

/** Run `task` after all earlier ones, then tell the server whatever it needs to know. */
export function enqueueTask(task) {
  taskCount++;
  notifyListeners();
  tasks = tasks
    .then(() => isStopped || task?.())
    .then(() => isStopped || (server && sendChanges()))
    .catch(reportError)
    .finally(() => {
      taskCount--;
      notifyListeners();
    });
}

function notifyListeners() {
  const hasUploads = [...ownUploads].some((key) => workspace.records.has(key));
  const isBusy = Boolean(taskCount || retryTimer || isMessageDue || hasUploads);
  for (const [element, listener] of listeners) {
    if (element.isConnected) listener({ ...workspace, isBusy, isConnected: isConnected() });
    else listeners.delete(element);
  }
}

/** Call `listener` with the store's status now and on each change, while `element` is mounted. */
export function subscribe(element, listener) {
  listeners.set(element, listener);
  notifyListeners();
}

/** Process the server's `reply`. `setTriggerValue` is that of the component that takes messages. */
export function receiveReply(reply, setTriggerValue) {
  sendTrigger = setTriggerValue ?? sendTrigger;
  enqueueTask(async () => {
    if (retiredChannels.has(reply.channel)) return;
    if (reply.channel !== server?.reply.channel) {
      retiredChannels.add(server?.reply.channel);
      server = { reply, records: new Map(), scopes: new Set(), savedSequence: 0, messageId: 0 };
    }
    if (reply.sequence > server.reply.sequence) server.reply = reply;
    if (server.reply.messageId >= server.messageId) cancelRetry();
    if (reply.sequence > server.savedSequence) receiveChunks(reply.chunks);
    await saveChanges();
  });
}

/** Save the latest reply's changes in one transaction, once all their new blobs have arrived. */
async function saveChanges() {
  const { reply } = server;
  const changes = Object.entries(reply.changes)
    .filter(([, [sequence]]) => sequence > server.savedSequence)
    .map(([key, [, text]]) => [key, text]);
  if (!changes.length) return;
  const [needed, stored] = [new Map(changes), workspace.records].map((map) =>
    findReferences(map.values()),
  );
  server.requests = findMissingOffsets(
    reply.newBlobs.filter((key) => needed.has(key) && !stored.has(key)),
  );
  if (Object.keys(server.requests).length) return;

  for (const [key, text] of changes) {
    if (text === null) server.records.delete(key);
    else server.records.set(key, text);
    if (key.startsWith("uploads/")) ownUploads.add(key);
  }
  const isDownload = ([key]) => key.startsWith("downloads/");
  const complete = [...incoming].filter(([, { bytes, length }]) => length === bytes.length);
  const blobs = new Map(complete.map(([key, { bytes }]) => [key, bytes]));
  for (const [key, text] of changes.filter(isDownload)) {
    const { $blob } = JSON.parse(text) ?? {};
    downloadHandlers.get(key.split("/")[1])?.(
      blobs.get($blob) ?? (await local.readBlobs([$blob]))[0],
    );
  }
  if (!changes.every(isDownload))
    await local.saveRecords(
      changes.filter((c) => !isDownload(c)),
      blobs,
    );
  server.savedSequence = reply.sequence;
  incoming.clear();
}

/** Return the records that the server lacks or has in another version, and null for deleted ones. */
function findChangedRecords() {
  const changed = {};
  for (const key of server.records.keys()) if (!workspace.records.has(key)) changed[key] = null;
  for (const [key, text] of workspace.records) {
    const isOwn = !key.startsWith("uploads/") || ownUploads.has(key);
    const isNeeded = server.records.has(key) || server.scopes.has(key.match(SCOPED_KEY)?.[1] ?? "");
    if (isOwn && isNeeded && server.records.get(key) !== text) changed[key] = text;
  }
  return changed;
}

async function sendChanges() {
  if (retryTimer || !sendTrigger) return;
  const { reply, requests = {} } = server;
  for (const scope of ["", ...reply.scopes]) server.scopes.add(scope);
  const records = findChangedRecords();
  const storageError = local.hasUnsavedChanges() ? workspace.storageError : "";
  const isAwaited = [reply.scopes, reply.requests, requests].some(
    (each) => Object.keys(each).length,
  );
  const hasNews = Object.keys(records).length > 0 || storageError !== reply.storageError;
  isMessageDue = isReconnected || isAwaited || hasNews || reply.needsAcknowledgement;
  // A message interrupts the script, so one that nothing waits for lets the script finish.
  if (!isMessageDue || (isRunning() && !isAwaited && !isReconnected)) return;
  isMessageDue = isReconnected = false;

  const newUpload = Object.keys(records).find((key) => key.startsWith("uploads/") && records[key]);
  const offered = [...findReferences([records[newUpload]])].map((key) => [key, 0]);
  for (const [key, text] of Object.entries(records)) {
    if (text === null) server.records.delete(key);
    else server.records.set(key, text);
  }
  const message = {
    id: ++server.messageId,
    channel: reply.channel,
    saved_sequence: server.savedSequence,
    scopes: [...server.scopes],
    records,
    chunks: await buildChunks([...Object.entries(reply.requests), ...offered]),
    requests,
    storage_error: storageError,
  };
  server.transmit = (timeout = INITIAL_TIMEOUT_MS) => {
    if (isConnected()) sendTrigger("message", message);
    cancelRetry();
    retryTimer = setTimeout(server.transmit, timeout, Math.min(2 * timeout, MAX_TIMEOUT_MS));
  };
  server.transmit();
}

function cancelRetry() {
  clearTimeout(retryTimer);
  retryTimer = undefined;
}

function handleConnectionChange() {
  if (!isConnected()) return;
  if (retryTimer) server.transmit();
  else isReconnected = true;
}

/** Delete all saved work, and reopen the page without its query, in this tab and in the others. */
export function clearAllWork(notifiesOtherTabs = true) {
  if (notifiesOtherTabs) tabChannel.postMessage("clear");
  enqueueTask(async () => {
    stopExchange();
    await local.clearStorage();
    location.replace(location.pathname);
  });
}
