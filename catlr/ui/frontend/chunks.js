// Blobs in transit, as the chunks of catlr/sessions/channel.py.
import { decodeBase64, encodeBase64 } from "./base64.js";
import { readBlobs } from "./workspace.js";

const MAX_MESSAGE_BYTES = 4_000_000; // of chunks
const READ_COUNT = 64; // blobs in one transaction

let partlySent = {}; // { key, blob }, so that a large blob is read once

/** Blobs that are arriving from the server, by key: { bytes, length }. */
export const incoming = new Map();

export function receiveChunks(chunks) {
  for (const { key, size, offset, data } of chunks) {
    if (!incoming.has(key)) incoming.set(key, { bytes: new Uint8Array(size), length: 0 });
    const blob = incoming.get(key);
    if (offset !== blob.length) continue;
    const bytes = decodeBase64(data);
    blob.bytes.set(bytes, offset);
    blob.length += bytes.length;
  }
}

/** Return the offset from which each of the blobs `keys` is still missing, by key. */
export function findMissingOffsets(keys) {
  const missing = keys.filter(
    (key) => !(incoming.get(key)?.length >= incoming.get(key)?.bytes.length),
  );
  return Object.fromEntries(missing.map((key) => [key, incoming.get(key)?.length ?? 0]));
}

/** Return chunks for as many of `requests`, [key, offset] pairs, as one message holds. */
export async function buildChunks(requests) {
  const chunks = [];
  let capacity = MAX_MESSAGE_BYTES;
  for (let start = 0; start < requests.length && capacity; start += READ_COUNT) {
    const group = requests.slice(start, start + READ_COUNT);
    const keys = group.map(([key]) => key).filter((key) => key !== partlySent.key);
    const blobs = await readBlobs(keys);
    const previous = partlySent;
    for (const [key, offset] of group) {
      if (!capacity) break;
      const blob = key === previous.key ? previous.blob : blobs[keys.indexOf(key)];
      const bytes = blob.subarray(offset, offset + capacity);
      chunks.push({ key, size: blob.length, offset, data: encodeBase64(bytes) });
      capacity -= bytes.length;
      partlySent = capacity ? {} : { key, blob };
    }
  }
  return chunks;
}
