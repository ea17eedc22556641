// Puts an answer on the screen, and keeps what the page knows up to date.

import { get } from "./api.js";
import { $, report } from "./dom.js";
import {
  desk,
  learnQuestion,
  moment,
  named,
  path,
  redraw,
  savedSince,
  whileBusy,
} from "./state.js";
import { fetchSheet, readySheet, topUp } from "./supply.js";

// Work that was begun for an earlier screen asks `stillHere` before it changes this one.
let screen = 0;
export function stillHere() {
  const begunAt = screen;
  return () => screen === begunAt;
}

// Takes the answer off the screen at once, so that nothing typed from now on can reach it.
export function vacate(vacancy = "Loading…") {
  screen++;
  Object.assign(desk, { id: null, sheet: null, stale: null, group: [], vacancy });
  redraw();
}

export function show(id) {
  screen++;
  if (desk.id) desk.typedMark = null;
  Object.assign(desk, { id, sheet: null, stale: null, group: [], vacancy: "Loading…" });
  if (desk.drafts.has(null)) {
    // It was typed while this answer was on its way.
    const before = desk.drafts.get(id) ?? desk.question.answers.get(id)?.note;
    desk.drafts.set(id, [before, desk.drafts.get(null)].filter(Boolean).join("\n"));
    desk.drafts.delete(null);
  }
  history.replaceState(null, "", `${location.pathname}#${desk.question.id}/${id}`);
  if (readySheet(id)) display(readySheet(id));
  $("paper").scrollTop = 0;
  const shown = whileBusy(refreshSheet);
  topUp().catch(() => {}); // The next move asks again, and says so if that fails.
  $("who").scrollIntoView({ block: "nearest" });
  return shown;
}

function display(sheet) {
  desk.question.answers.set(desk.id, sheet.state);
  desk.sheet = sheet;
}

// One that was fetched early may have changed since.
export async function refreshSheet() {
  const [{ question, id }, here] = [desk, stillHere()];
  if (!id) return;
  try {
    const sheet = await fetchSheet(question, id);
    if (!here()) return;
    learnQuestion(question, sheet);
    display(sheet);
    redraw();
    checkStale(question, id, here).catch(report);
  } catch (error) {
    if (here()) report(error);
  }
}

async function checkStale(question, id, here) {
  const { stale } = await get(path(question, "answers", id, "stale"));
  if (!here() || stale === desk.stale) return;
  desk.stale = stale;
  redraw();
}

// The answer on the screen stays as the TA saw it, so that a mark for that version is refused.
export async function refreshQuestion(question = desk.question) {
  const asked = moment();
  const { answers, guide, needsReason, ...rest } = await get(path(question), { names: named() });
  const keeps = (id) => savedSince(id, asked) || (id === desk.id && desk.sheet);
  const known = (state) =>
    keeps(state.id) ? { ...question.answers.get(state.id), name: state.name } : state;
  const fresh = new Map(answers.map((state) => [state.id, known(state)]));
  learnQuestion(question, rest);
  Object.assign(question, { answers: fresh, guide, needsReason, taken: question.taken ?? {} });
  if (question === desk.question && desk.id && !fresh.has(desk.id)) vacate("That answer is gone.");
  redraw();
}

export async function refreshOverview() {
  const { questions, bookmark } = await get("questions");
  const known = new Map(desk.questions.map((question) => [question.id, question]));
  desk.questions = questions.map((each) => Object.assign(known.get(each.id) ?? {}, each));
  redraw();
  return bookmark;
}
