// What the page knows. Other modules change it and call `redraw`.

import { $, complain, points, tell } from "./dom.js";

export const desk = {
  questions: [],
  question: null, // One of them, with its `answers` by id, `rubric`, `outOf` and `taken`.
  id: null, // Of the answer that keys and the comment box belong to.
  sheet: null, // That answer as it is shown. Until it is, no key gives a mark.
  vacancy: "", // What to say in its place.
  stale: null,
  list: null, // While the list is open: the start of each answer's text, by id.
  group: [], // The identical answers that get the same mark.
  typedMark: null,
  drafts: new Map(), // Comments that are not saved yet, by answer.
  outbox: [], // Saves that the server has not acknowledged.
  failures: new Map(), // Those that it refused, by answer.
  undoable: [],
  waits: 0, // How many things are under way.
};

export const painters = [];
export const redraw = () => desk.question && painters.forEach((paint) => paint());

export async function whileBusy(work) {
  desk.waits++;
  redraw();
  try {
    return await work();
  } finally {
    desk.waits--;
    redraw();
  }
}

export const path = (question, ...parts) => ["questions", question.id, ...parts].join("/");
export const named = () =>
  $("names").checked || (!$("finder").hidden && !!$("student").value.trim());
export const numberOf = (id, question = desk.question) =>
  [...question.answers.keys()].indexOf(id) + 1;

// An answer as it will be once the outbox is through.
export function stateOf(id) {
  const state = desk.question.answers.get(id);
  const saves = desk.outbox.filter((save) => id in save.seen);
  return saves.length ? Object.assign({ ...state }, ...saves.map((save) => save.expected)) : state;
}

export const states = () => [...desk.question.answers.keys()].map(stateOf);
export const current = () => (desk.id ? stateOf(desk.id) : undefined);
export const currentNote = () => desk.drafts.get(desk.id) ?? current()?.note ?? "";
export const markOf = (state) => state.mark ?? state.automatic;
export const isUnmarked = (state) => markOf(state) === null;
export const isWaiting = (state) => isUnmarked(state) || state.changed || state.doubted;

// The answers that G would add.
export function alike() {
  const { id, fingerprint, automatic, blank } = current();
  const fits = (other) => other.automatic === automatic || (blank && !desk.question.isTest);
  const untouched = (other) =>
    other.mark === null && !other.note && !other.changed && !other.doubted;
  return states()
    .filter((other) => other.id !== id && fingerprint !== null && other.fingerprint === fingerprint)
    .filter((other) => fits(other) && untouched(other) && !(other.id in desk.question.taken))
    .map((other) => other.id);
}

// Replies can overtake each other, so one that was asked for before a save must not undo it here.
let clock = 0;
const savedAt = new Map();
export const moment = () => ++clock;
export const savedSince = (id, asked) => savedAt.get(id) > asked;

export function learnSaved(question, reply) {
  learnQuestion(question, reply);
  for (const state of reply.answers) {
    question.answers.set(state.id, { ...question.answers.get(state.id), ...state });
    savedAt.set(state.id, moment());
  }
}

export function learnQuestion(question, { outOf, rubric = question.rubric }) {
  if (question === desk.question && question.outOf !== outOf) {
    complain("");
    tell(`This question is now marked out of ${points(outOf)}.`);
  }
  Object.assign(question, { outOf, rubric });
}
