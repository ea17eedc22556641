// Takes back this page's saves and edits, the latest first, and shows what that changed.

import { newId, post } from "./api.js";
import { complain, counted, markInWords, tell } from "./dom.js";
import { open } from "./moving.js";
import { drained } from "./outbox.js";
import { saveDraft } from "./saving.js";
import { vacate } from "./showing.js";
import { desk, learnSaved, numberOf, path, whileBusy } from "./state.js";

let turn = Promise.resolve();

export function undoLast() {
  const last = desk.undoable.pop();
  if (last) undo(last);
  else tell("There is nothing to undo.");
}

// `id` is the answer that was saved. An edit of the rubric has none.
export function undo(change) {
  const at = change.id ?? desk.id;
  if (at !== desk.id) saveDraft();
  desk.undoable = desk.undoable.filter(({ act }) => act !== change.act);
  vacate();
  const earlier = turn;
  turn = whileBusy(async () => {
    await earlier;
    await drained();
    const outcome = await takeBack(change).then(
      (text) => () => (complain(""), tell(text)),
      (error) => () => (tell(""), complain(`Not undone. ${error.message}`)),
    );
    await open(change.question, { at });
    outcome();
  });
}

async function takeBack(change) {
  const { question, id, act } = change;
  const before = question.answers.get(id);
  change.undoing ??= newId();
  const reply = await post(path(question, "undo"), { act: change.undoing, undone: act }).catch(
    (error) => {
      if (error.passing) desk.undoable.push(change);
      throw error;
    },
  );
  learnSaved(question, reply);
  const count = reply.answers.length;
  if (!id) return `Undid the edit of the rubric, for ${counted(count, "answer")}.`;
  const whom = count > 1 ? `This answer and ${count - 1} more` : `Answer ${numberOf(id, question)}`;
  const { mark } = question.answers.get(id);
  if (mark === before.mark)
    return `Undone. ${whom}: the last change is taken back, and not the mark.`;
  return `Undone. ${whom} went from ${markInWords(before.mark)} back to ${markInWords(mark)}.`;
}
