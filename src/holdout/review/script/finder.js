// The list of answers above the one on the screen.

import { $, button, counted, element, focusPaper, markInWords, points, setText } from "./dom.js";
import { offerChoices } from "./filters.js";
import { goTo, open } from "./moving.js";
import { drained, pause } from "./outbox.js";
import { desk, isUnmarked, markOf, named, stateOf, whileBusy } from "./state.js";

const TYPING_MS = 250;
let latest = null; // Of the changes to the filter.
let rowsOf = null; // The list that the rows were made for.
let scrolledTo = null;

export function openFinder() {
  const wasHidden = $("finder").hidden;
  $("finder").hidden = false;
  $("words").select();
  if (wasHidden) open(desk.question, { at: desk.id });
}

export function closeFinder() {
  $("finder").reset();
  $("finder").hidden = true;
  focusPaper();
  open(desk.question, { at: desk.id });
}

export function changeFilter({ target }) {
  const typed = target.matches("input");
  if (!typed) focusPaper();
  const mine = (latest = Symbol());
  whileBusy(async () => {
    if (typed) await pause(TYPING_MS);
    await drained();
    if (latest === mine && !$("finder").hidden) await open(desk.question);
  });
}

export function paintFinder() {
  const { list, question } = desk;
  if (!list) return;
  if (document.activeElement.tagName !== "SELECT") offerChoices(question);
  if (rowsOf !== list) $("found").replaceChildren(...[...list].map(row));
  rowsOf = list;
  $("found-count").textContent = counted(list.size, "answer");
  const numbers = new Map([...question.answers.keys()].map((id, index) => [id, index + 1]));
  for (const line of $("found").children) {
    const state = stateOf(line.value);
    if (!state) continue;
    const who = named() && state.name ? state.name : `Answer ${numbers.get(state.id)}`;
    const texts = [who, shortMark(state, question.outOf), state.mark === null ? "" : state.marker];
    texts.forEach((text, n) => setText(line.children[n], String(text)));
    line.ariaCurrent = state.id === desk.id ? "true" : null;
  }
  if (scrolledTo !== desk.id)
    $("found").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  scrolledTo = desk.id;
}

function shortMark(state, outOf) {
  const mark = markInWords(markOf(state));
  if (state.saving) return "…";
  if (state.changed) return `was ${mark}`;
  return isUnmarked(state) ? mark : `${mark} of ${points(outOf)}`;
}

function row([id, start]) {
  const cells = ["", "", "", start].map((text) => element("span", {}, text));
  return button(() => (goTo(id), focusPaper()), { value: id }, ...cells);
}
