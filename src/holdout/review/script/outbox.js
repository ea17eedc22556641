// Sends saves in order while the TA goes on, and tries again for as long as the server is away.

import { post } from "./api.js";
import { complain } from "./dom.js";
import { desk, learnSaved, path, redraw } from "./state.js";

const RETRY_MS = 1500;
let holding = false;
let sending = null;

// `save` has the `question`, the `seen` versions, the request's `body`, the `expected` state, and
// what to do once it is `done` or has `failed`.
export function send(save) {
  desk.outbox.push({ ...save, held: holding });
  start();
}

// From now on saves wait, since the keys that made them may turn out to be the start of a word.
export const hold = () => (holding = true);

export function release() {
  holding = false;
  desk.outbox.forEach((save) => (save.held = false));
  start();
}

export function retract() {
  const acts = desk.outbox.filter((save) => save.held).map((save) => save.body.act);
  desk.outbox = desk.outbox.filter((save) => !save.held);
  desk.undoable = desk.undoable.filter(({ act }) => !acts.includes(act));
  holding = false;
}

export async function drained() {
  while (desk.outbox.length) await (sending ?? pause(50));
}

export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

function start() {
  if (sending || !desk.outbox.length || desk.outbox[0].held) return;
  sending = deliver(desk.outbox[0]).finally(() => {
    sending = null;
    redraw();
    start();
  });
}

async function deliver(save) {
  let reply;
  try {
    reply = await post(path(save.question, "marks"), { ...save.body, seen: save.seen });
  } catch (error) {
    if (!error.passing) return desk.outbox.shift().failed(error);
    save.delayed = true;
    complain(`Not saved yet. ${error.message} Keep this page open: it goes on trying.`);
    return pause(RETRY_MS);
  }
  desk.outbox.shift();
  if (save.delayed) complain("");
  // A later save of the same answer builds on this one.
  for (const { id, version } of reply.answers) {
    for (const later of desk.outbox) if (later.seen[id] === save.seen[id]) later.seen[id] = version;
  }
  learnSaved(save.question, reply);
  save.done(reply);
}
