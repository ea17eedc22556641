// Turns what a TA did to the answer on the screen into a save, and tells how that went.

import { newId } from "./api.js";
import { complain, counted, markInWords, tell } from "./dom.js";
import { send } from "./outbox.js";
import { refreshQuestion, refreshSheet } from "./showing.js";
import { current, currentNote, desk, numberOf, redraw, whileBusy } from "./state.js";
import { forgetSheets, passOver } from "./supply.js";

// `action` is "marked", "commented" or "confirmed".
export function save(action, choice = {}, expected = {}) {
  const { question, id } = desk;
  const ids = action === "marked" ? [id, ...desk.group] : [id];
  const [act, note] = [newId(), currentNote()];
  const repairs = desk.sheet?.repairs ?? [];
  const settled = action === "commented" ? {} : { changed: false, doubted: false };
  send({
    question,
    seen: Object.fromEntries(ids.map((each) => [each, question.answers.get(each).version])),
    body: { act, action, note, repairs, outOf: question.outOf, ...choice },
    expected: { note, saving: true, ...settled, ...expected },
    done: () => done(question, ids, action),
    failed: (error) => failed(question, id, { act, note }, error),
  });
  const markedAt = action === "marked" ? performance.now() : undefined;
  desk.undoable.push({ act, question, id, markedAt });
  desk.drafts.delete(id);
  desk.failures.delete(id);
  desk.typedMark = null;
  passOver(ids);
  complain("");
  tell("Saving…");
  redraw();
}

export const hasDraft = () => !!current() && currentNote().trim() !== current().note.trim();

// A comment is saved when its answer leaves the screen, unless it is one that was refused.
export function saveDraft() {
  if (!desk.id) return;
  if (!desk.failures.delete(desk.id) && hasDraft()) save("commented");
  desk.drafts.delete(desk.id);
}

function done(question, ids, action) {
  const whom =
    ids.length > 1 ? counted(ids.length, "answer") : `answer ${numberOf(ids[0], question)}`;
  const mark = markInWords(question.answers.get(ids[0]).mark);
  const what = {
    marked: `Saved ${mark} for`,
    commented: "Saved the comment on",
    confirmed: "Confirmed",
  };
  tell(`${what[action]} ${whom}.`);
  forgetSheets(ids);
  if (ids.includes(desk.id)) whileBusy(refreshSheet);
}

function failed(question, id, { act, note }, error) {
  desk.undoable = desk.undoable.filter((each) => each.act !== act);
  desk.failures.set(id, { question, number: numberOf(id, question), message: error.message });
  if (note && !desk.drafts.has(id)) desk.drafts.set(id, note);
  tell("");
  if (id === desk.id) desk.group = [];
  whileBusy(() =>
    Promise.allSettled([refreshQuestion(question), id === desk.id && refreshSheet()]),
  );
}
