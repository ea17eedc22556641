// Calls to the server. Addresses are relative, since a proxy may put a prefix before them.

import { $ } from "./dom.js";

const NO_ANSWER = "The server does not answer. Is `holdout review` still running?";

async function call(address, options) {
  let reply, text;
  try {
    reply = await fetch(address, options);
    text = await reply.text();
  } catch {
    throw Object.assign(new Error(NO_ANSWER), { passing: true });
  }
  if (reply.ok) return JSON.parse(text);
  const ours = reply.headers.get("Content-Type")?.startsWith("text/plain");
  const passing = reply.status === 503 || (reply.status >= 500 && !ours);
  throw Object.assign(new Error(ours ? text : NO_ANSWER), { passing });
}

export const get = (address, query = {}) => call(`${address}?${new URLSearchParams(query)}`);

export const post = (address, body) =>
  call(address, { method: "POST", body: JSON.stringify({ marker: $("marker").value, ...body }) });

export const newId = () =>
  [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");
