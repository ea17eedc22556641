// Calls to the server. Addresses are relative, since a proxy may put a prefix before them.

import { say } from "./dom.js";

const NO_ANSWER = "The server does not answer. Is `holdout review` still running?";
const RETRY_MS = 1500;

export const { lab = "", marker = "" } =
  /** @type {HTMLElement} */ (document.querySelector("meta[name=review]")).dataset;
export const root = `labs/${encodeURIComponent(lab)}/`;

/** @param {number} ms */
export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/**
 * Tries again for as long as the server is away. Each change has an id, so it is made once.
 * @param {string} address
 * @param {RequestInit} [options]
 */
async function call(address, options) {
  for (;;) {
    const reply = await fetch(root + address, options).catch(() => null);
    const text = await reply?.text().catch(() => null);
    const ours = reply?.ok || reply?.headers.get("Content-Type")?.startsWith("text/plain");
    if (reply && ours && text && ![403, 503].includes(reply.status)) {
      say("offline", "");
      if (reply.ok) return JSON.parse(text);
      throw new Error(text);
    }
    const cause = (ours && text) || NO_ANSWER;
    say("offline", `${cause} Keep this page open: it goes on trying, and then saves what waits.`);
    await pause(RETRY_MS);
  }
}

/** @type {(address: string, query?: Record<string, string>) => Promise<any>} */
export const get = (address, query) => call(`${address}?${new URLSearchParams(query)}`);

/** @type {(address: string, body: object) => Promise<any>} */
export const post = (address, body) =>
  call(address, { method: "POST", body: JSON.stringify({ marker, ...body }) });

export const newId = () =>
  [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");
