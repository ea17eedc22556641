// Claims the next answers for this page, so that no other TA gets them, and fetches them early.

import { get, newId, post } from "./api.js";
import { desk, moment, named, path, redraw, savedSince } from "./state.js";

const AHEAD = 2;
// A reload keeps its claims. A duplicated tab finds nothing stored, and gets its own.
const page = sessionStorage.getItem("page") ?? newId();
sessionStorage.removeItem("page");

let upcoming = [];
let anchor = ""; // The answer that they follow.
let round = 0;
let asking = Promise.resolve();
let queued = null;
const sheets = new Map();

export function startFrom(id) {
  [upcoming, anchor] = [[], id ?? ""];
  round++;
}

export function takeNext() {
  const id = upcoming.shift();
  anchor = id ?? anchor;
  return id;
}

// They are being saved, so they no longer wait.
export function passOver(ids) {
  upcoming = upcoming.filter((id) => !ids.includes(id));
  forgetSheets(ids);
}

export const readySheet = (id) => sheets.get(id)?.sheet;
export const forgetSheets = (ids = [...sheets.keys()]) => ids.forEach((id) => sheets.delete(id));

export async function fetchSheet(question, id) {
  const asked = moment();
  const sheet = await get(path(question, "answers", id), { names: named() });
  return savedSince(id, asked) ? fetchSheet(question, id) : sheet;
}

// Also renews the claims. One request is under way at a time, and one more may wait.
export function topUp() {
  queued ??= asking.then(() => {
    queued = null;
    return ask();
  });
  asking = queued.catch(() => {});
  return queued;
}

export const sequence = () => [...(desk.list ?? desk.question.answers).keys()];

// The answers after the present one in the list or the question, or before it, but for other TAs'.
export function neighbours(direction) {
  const ids = direction > 0 ? sequence() : sequence().reverse();
  const place = ids.indexOf(desk.id);
  const ring = [...ids.slice(place + 1), ...(desk.list ? [] : ids.slice(0, Math.max(place, 0)))];
  const free = ring.filter((id) => !(id in desk.question.taken));
  return free.length && (desk.list || upcoming.length) ? free : ring;
}

async function ask() {
  const [question, askedIn, asked] = [desk.question, round, moment()];
  const saving = () => desk.outbox.flatMap((save) => Object.keys(save.seen));
  const ahead = desk.list ? neighbours(1).slice(0, AHEAD) : upcoming;
  const keep = [desk.id, ...saving(), ...ahead].filter(Boolean);
  const more = desk.list ? 0 : AHEAD + !desk.id - upcoming.length;
  const after = upcoming.at(-1) ?? anchor;
  const { own, taken } = await post(path(question, "claims"), { page, keep, after, more });
  if (askedIn !== round) return;
  question.taken = taken;
  const passed = new Set([desk.id, ...saving(), ...keep.filter((id) => !upcoming.includes(id))]);
  upcoming = desk.list ? [] : own.filter((id) => !passed.has(id) && !savedSince(id, asked));
  prefetch(question, [...upcoming, ...neighbours(1).slice(0, desk.list ? AHEAD : 1)]);
  redraw();
}

function prefetch(question, ids) {
  forgetSheets([...sheets.keys()].filter((id) => !ids.includes(id)));
  for (const id of ids) {
    if (sheets.has(id)) continue;
    const place = {};
    sheets.set(id, place);
    fetchSheet(question, id).then(
      (sheet) => (place.sheet = sheet),
      () => sheets.delete(id),
    );
  }
}

export function leave() {
  sessionStorage.setItem("page", page);
  navigator.sendBeacon("leave", JSON.stringify({ page }));
}
