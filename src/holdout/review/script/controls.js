// Draws the rubric, the marks and the comment.

import { $, button, counted, element, focusPaper, points, signed, unlessSame } from "./dom.js";
import { editItem } from "./editor.js";
import { givePlain, toggleItem, writeNote } from "./marking.js";
import { open } from "./moving.js";
import { hasDraft } from "./saving.js";
import { alike, current, currentNote, desk, redraw, states } from "./state.js";

const MOST_REUSED = 20;

export function paintControls() {
  const state = desk.sheet ? current() : undefined;
  const all = states();
  paintRubric(state, all);
  paintMarks(state);
  paintComment(all);
  paintFailures();
  const others = desk.group.length || (state ? alike().length : 0);
  $("group").hidden = !others;
  $("together").checked = desk.group.length > 0;
  $("group-text").textContent =
    `Also mark ${counted(others, `other ${state?.blank ? "blank" : "identical"} answer`)}`;
  $("undo").disabled = !desk.undoable.length;
}

function paintRubric(state, all) {
  const { items, html, lastEdit } = desk.question.rubric;
  unlessSame($("rubric"), items, (list) =>
    list.replaceChildren(...items.map((item) => itemRow(item, html[item.id]))),
  );
  items.forEach(({ id }, n) => {
    const row = $("rubric").children[n];
    row.querySelector(".item").ariaPressed = !!state?.items.includes(id);
    row.querySelector(".uses").textContent =
      `${all.filter((each) => each.items.includes(id)).length}×`;
  });
  $("single-label").hidden = !items.length;
  $("undo-edit").hidden = !lastEdit;
  $("undo-edit").textContent = `Undo the last edit, by ${lastEdit?.marker}`;
}

function itemRow({ id, ...item }, { comment, criterion }) {
  const present = () => desk.question.rubric.items.find((each) => each.id === id);
  const words = element("span", { className: "prose", innerHTML: comment || criterion });
  if (!comment)
    words.append(element("small", { className: "muted" }, "No comment for students yet"));
  const key = item.key ? element("kbd", {}, item.key.toUpperCase()) : element("span");
  const worth = element("strong", { className: "number" }, signed(item));
  const uses = element("small", { className: "uses muted", title: "Answers that have it" });
  const give = button(() => toggleItem(present()), { className: "item" }, key, worth, words);
  const edit = button(() => editItem(present()), { className: "edit" }, "Edit", uses);
  return element("li", {}, give, edit);
}

function paintMarks(state) {
  const { outOf } = desk.question;
  unlessSame($("marks"), outOf, (row) => {
    const whole = [...Array(outOf <= 10 ? Math.ceil(outOf) : 1).keys()];
    const giving = (value, typed) => button(() => givePlain(typed), { value }, points(value));
    row.replaceChildren(...whole.map((mark) => giving(mark, String(mark))), giving(outOf, "full"));
  });
  const mark = state?.saving && state.items.length ? null : state?.mark;
  for (const each of $("marks").children) each.ariaPressed = Number(each.value) === mark;
  setValue($("mark"), desk.typedMark ?? String(mark ?? ""));
}

function paintComment(all) {
  $("comment-label").textContent = desk.question.isTest ? "Reason" : "Comment";
  setValue($("comment"), currentNote());
  $("unsaved").hidden = !hasDraft();
  const uses = Map.groupBy(all.map((state) => state.note).filter(Boolean), String);
  const notes = [...uses.keys()]
    .sort((a, b) => uses.get(b).length - uses.get(a).length)
    .slice(0, MOST_REUSED);
  $("earlier").hidden = !notes.length;
  unlessSame($("reuse"), notes, (list) =>
    list.replaceChildren(...notes.map((note) => button(() => reuse(note), {}, note))),
  );
}

function reuse(note) {
  if (!currentNote().includes(note)) writeNote(`${currentNote()}\n${note}`.trim());
  focusPaper();
}

function paintFailures() {
  const failures = [...desk.failures];
  const facts = [desk.id, failures.map(([id, { message }]) => [id, message])];
  unlessSame($("failures"), facts, (list) => list.replaceChildren(...failures.map(failureNotice)));
}

function failureNotice([id, { question, number, message }]) {
  const show = () => (open(question, { at: id }), focusPaper());
  const dismiss = () => (desk.failures.delete(id), desk.drafts.delete(id), focusPaper(), redraw());
  const ways =
    id === desk.id
      ? ["Mark it again, or press J to leave it as it is."]
      : [button(show, {}, "Show it"), " ", button(dismiss, {}, "Leave it")];
  const what = `Not saved: answer ${number} of ${question.title}. ${message} `;
  return element("div", { className: "notice bad" }, what, ...ways);
}

function setValue(field, text) {
  if (field.value !== text) field.value = text;
}
