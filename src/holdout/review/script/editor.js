// Adds, edits and removes rubric items. An edit first shows how many answers it changes.

import { newId, post } from "./api.js";
import { $, counted, focusPaper, points, setHtml, tell } from "./dom.js";
import { drained } from "./outbox.js";
import { refreshQuestion, refreshSheet } from "./showing.js";
import { desk, learnSaved, path, whileBusy } from "./state.js";
import { forgetSheets } from "./supply.js";

let editing = null; // The item as it was, the act's id, and the edit whose reach is on show.

// `item` is null for a new one, which starts with the comment that is being written.
export function editItem(item) {
  const draft = item ? "" : (desk.drafts.get(desk.id) ?? "");
  editing = { id: item?.id ?? newId(), before: item, act: newId(), draft };
  $("editor-title").textContent = item ? "Edit the item" : "New item";
  $("item-points").value = item ? `${item.deducts ? "-" : ""}${item.points}` : "";
  $("item-comment").value = item?.comment ?? draft;
  $("item-remove").hidden = !item;
  $("item-scheme").hidden = !item?.criterion;
  setHtml($("item-criterion"), desk.question.rubric.html[item?.id]?.criterion ?? "");
  withdrawOffer();
  $("editor").showModal();
  $(item ? "item-comment" : "item-points").focus();
}

export function withdrawOffer() {
  editing.offer = null;
  say("");
  $("item-save").textContent = "Save";
}

export const submitItem = () =>
  attempt(() => (editing.offer ? apply(editing.offer) : propose(typedItem())));

export const removeItem = () => attempt(() => propose(null));

const typedItem = () => ({ points: $("item-points").value, comment: $("item-comment").value });

function say(text, tone = "warn") {
  Object.assign($("item-notice"), {
    textContent: text,
    hidden: !text,
    className: `notice ${tone}`,
  });
}

async function attempt(work) {
  if (editing.busy) return;
  editing.busy = true;
  await whileBusy(() => drained().then(work)).catch((error) => {
    withdrawOffer();
    say(`Not saved. ${error.message}`, "bad");
    refreshQuestion().then(catchUp, () => {});
  });
  editing.busy = false;
}

// After someone else's edit, a second try starts from theirs.
function catchUp() {
  const now = desk.question.rubric.items.find(({ id }) => id === editing.id);
  if (!editing.before || !now || JSON.stringify(now) === JSON.stringify(editing.before)) return;
  editing.before = now;
  $("item-notice").append(` It is now worth ${points(now.points)}, and says “${now.comment}”.`);
}

async function propose(after) {
  const edit = { id: editing.id, before: editing.before, after };
  const typed = JSON.stringify(typedItem());
  const { answers, marks, unmarked, fixed } = await post(
    path(desk.question, "rubric", "reach"),
    edit,
  );
  if (!$("editor").open || typed !== JSON.stringify(typedItem())) return;
  if (!answers) return apply({ ...edit, shown: 0 });
  editing.offer = { ...edit, shown: answers };
  const sentences = [
    `This item is on ${counted(answers, "answer")}, and ${counted(marks, "mark")} will change.`,
    unmarked && `${counted(unmarked, "answer")} will need marking again.`,
    fixed && `${counted(fixed, "mark")} from Formgrader will stay.`,
  ];
  say(sentences.filter(Boolean).join(" "));
  $("item-save").textContent =
    `${after ? "Change" : "Remove it from"} ${counted(answers, "answer")}`;
  $("item-save").focus();
}

async function apply(edit) {
  const [{ question }, { act, draft }] = [desk, editing];
  learnSaved(question, await post(path(question, "rubric", "edit"), { ...edit, act }));
  desk.undoable.push({ act, question });
  if (draft) desk.drafts.delete(desk.id);
  forgetSheets();
  $("editor").close();
  focusPaper();
  const key = question.rubric.items.find(({ id }) => id === edit.id)?.key.toUpperCase();
  const added = `Added the item${key ? `, on the key ${key}` : ""}.`;
  tell(
    edit.before ? `Changed the rubric, for ${counted(edit.shown, "answer")}. U undoes it.` : added,
  );
  await refreshSheet();
}
