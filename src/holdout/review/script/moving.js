// Chooses which question and answer come next.

import { $, complain, counted, report, tell } from "./dom.js";
import { findAnswers } from "./filters.js";
import { drained } from "./outbox.js";
import { hasDraft, saveDraft } from "./saving.js";
import { refreshOverview, refreshQuestion, show, stillHere, vacate } from "./showing.js";
import { current, desk, isWaiting, moment, savedSince, states, whileBusy } from "./state.js";
import { forgetSheets, neighbours, sequence, startFrom, takeNext, topUp } from "./supply.js";

export function goTo(id) {
  saveDraft();
  startFrom(id);
  return show(id);
}

export function step(direction) {
  const [id] = neighbours(direction);
  complain("");
  if (id) return goTo(id);
  saveDraft();
  tell(
    `There is no ${direction > 0 ? "later" : "earlier"} answer${desk.list ? " in the list" : ""}.`,
  );
}

// Opens at the answer `at`, or else at the first waiting one after `from`.
export function open(question, { at, from } = {}) {
  saveDraft();
  desk.typedMark = null;
  vacate();
  const here = stillHere();
  return whileBusy(async () => {
    await refreshQuestion(question);
    const list = $("finder").hidden ? null : await findAnswers(question);
    if (!here()) return;
    Object.assign(desk, { question, list });
    forgetSheets();
    startFrom(from);
    if (question.answers.has(at)) return goTo(at);
    await topUp();
    if (here()) await showFirst(from);
  }).catch(report);
}

function showFirst(from) {
  const [first] = neighbours(1);
  if (desk.list) return first ? goTo(first) : vacate("No answer fits.");
  const next = takeNext();
  if (next) return show(next);
  if (Object.keys(desk.question.taken).length)
    return vacate(`${withOthers()} J shows them anyway.`);
  return goTo(desk.question.answers.has(from) ? from : sequence()[0]);
}

export function stepQuestion(direction) {
  const ids = [...$("question").options].map((option) => option.value);
  choose(ids.at((ids.indexOf($("question").value) + direction) % ids.length));
}

export function choose(id) {
  tell("");
  complain("");
  $("question").value = id;
  open(desk.questions.find((question) => question.id === id));
}

// After a mark. A correction stays in its list, and otherwise the next waiting answer comes.
export function moveOn({ wasWaiting }) {
  if (desk.list)
    return neighbours(1).length ? step(1) : whenSaved(() => "That is the list's last answer.");
  const next = takeNext();
  if (next) return showWaiting(next);
  const { id, question } = desk;
  const free = states().some((state) => isWaiting(state) && !(state.id in question.taken));
  if (free) return waitForNext(id);
  const isLast = sequence().at(-1) === id;
  return wasWaiting || isLast ? sayWhatIsLeft() : step(1);
}

// One that was marked elsewhere since it was fetched is passed over, unless the TA has begun on it.
async function showWaiting(id) {
  const [shown, here, since] = [show(id), stillHere(), moment()];
  await shown;
  if (!here() || !desk.sheet || isWaiting(current())) return;
  const begun = current().saving || savedSince(id, since) || document.activeElement !== $("paper");
  if (!begun && !hasDraft()) await moveOn({ wasWaiting: true });
}

function waitForNext(last) {
  vacate();
  const here = stillHere();
  return whileBusy(async () => {
    await topUp().catch(report);
    if (!here()) return;
    const next = takeNext();
    await show(next ?? last);
    if (!next) await sayWhatIsLeft();
  });
}

// Stopping here keeps a key meant for this question from marking the next one.
function sayWhatIsLeft() {
  return whenSaved(async () => {
    await Promise.all([refreshOverview(), refreshQuestion(), topUp()]);
    const { left, taken } = desk.question;
    if (left && left <= Object.keys(taken).length) return withOthers();
    if (left) return `This question has ${counted(left, "answer")} left. Enter goes on.`;
    const more = desk.questions.some((question) => question.left);
    return more ? "This question is done. Press ] for the next." : "Everything is marked.";
  });
}

function whenSaved(words) {
  const here = stillHere();
  return whileBusy(async () => {
    await drained();
    const text = await words();
    if (here()) $("status").append(` ${text}`);
  }).catch(report);
}

function withOthers() {
  const markers = new Set(Object.values(desk.question.taken));
  return `The answers that are left are with ${[...markers].join(" and ")}.`;
}
