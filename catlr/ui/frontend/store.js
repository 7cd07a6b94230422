// Invisible: delivers the server's replies. The instance above the page also sends the messages.
import { getOrCreateInstance } from "./component.js";
import { receiveReply, subscribe } from "./sync.js";

function createStatus({ status }) {
  subscribe(status, ({ isBusy }) => {
    status.dataset.busy = isBusy;
  });
  return status;
}

export default function renderStore({ parentElement, data, setTriggerValue }) {
  if (data.reply) receiveReply(data.reply, data.isSender ? setTriggerValue : undefined);
  if (data.isSender) getOrCreateInstance(parentElement, `<i data-part="status"></i>`, createStatus);
}
