// The page's messages to the server (see views/homework.py), and the saving of the draft.
//
// Each message costs the server a rerun, so an edit waits for another message, for the student to
// leave the editor, or for SAVE_INTERVAL_MS. Until the workspace has it, localStorage keeps it.

const SAVE_INTERVAL_MS = 120_000;
const FIRST_TIMEOUT_MS = 4000; // it doubles with each retry, to allow for slow links
const MAX_TIMEOUT_MS = 60_000;
const BACKUP_LIFETIME_MS = 3000; // after the response, while the workspace writes the draft
const BACKUP_KEY = "catlr-homework-unsaved";

function accessBackup(access) {
  try {
    return access(localStorage);
  } catch {
    return null; // storage is switched off
  }
}

/** Return the edit that an earlier visit did not send, or null. */
export const readUnsavedDraft = () => accessBackup((storage) => storage.getItem(BACKUP_KEY));

/** `transmit(message)` sends a message, and `onResponse(response)` sees every response. */
export function createConnection(transmit, onResponse) {
  const queue = []; // { message, resolve }; the first is in transit
  let changes = {}; // the draft and the progress, if they are not yet in a message
  let saveTimer, retryTimer;

  function transmitFirst(timeout = FIRST_TIMEOUT_MS) {
    clearTimeout(retryTimer);
    if (!queue.length) return;
    transmit({ ...queue[0].message, timeout }); // a repeated message must differ from the last
    retryTimer = setTimeout(transmitFirst, timeout, Math.min(2 * timeout, MAX_TIMEOUT_MS));
  }

  function send(fields) {
    const message = { id: String(Math.random()), ...changes, ...fields };
    changes = {};
    saveTimer = clearTimeout(saveTimer);
    return new Promise((resolve) => {
      if (queue.push({ message, resolve }) === 1) transmitFirst();
    });
  }

  function flush() {
    if (Object.keys(changes).length) send({});
  }

  function removeBackup(draft) {
    if (readUnsavedDraft() === draft) accessBackup((storage) => storage.removeItem(BACKUP_KEY));
  }

  return {
    flush,
    hasUnsavedDraft: () =>
      [changes, ...queue.map((item) => item.message)].some((m) => "draft" in m),
    setDraft(draft) {
      changes.draft = draft;
      accessBackup((storage) => storage.setItem(BACKUP_KEY, draft));
      saveTimer ??= setTimeout(flush, SAVE_INTERVAL_MS);
    },
    sendProgress: (progress) => send({ progress }),
    /** Resolve to the result of a handler in REQUEST_HANDLERS, or reject with its message. */
    async request(request, argument) {
      const { result, error } = await send({ request, argument });
      if (error) throw new Error(error);
      return result;
    },
    receive(response) {
      if (!response || response.id !== queue[0]?.message.id) return;
      const { message, resolve } = queue.shift();
      if ("draft" in message) setTimeout(removeBackup, BACKUP_LIFETIME_MS, message.draft);
      onResponse(response, message);
      resolve(response);
      transmitFirst();
    },
    close() {
      queue.length = 0;
      clearTimeout(saveTimer);
      clearTimeout(retryTimer);
    },
  };
}
