// What the marking keys do. Each acts on the answer that is on the screen, and on no other.

import { $, complain, counted, focusPaper, points, tell } from "./dom.js";
import { moveOn } from "./moving.js";
import { hasDraft, save } from "./saving.js";
import { refreshQuestion } from "./showing.js";
import { alike, current, currentNote, desk, isUnmarked, isWaiting, redraw } from "./state.js";

const itemsOf = (ids) => desk.question.rubric.items.filter((item) => ids.includes(item.id));
const gain = (item) => (item.deducts ? 0 : item.points);

// `typed` is a number, "full", or "" to take the mark away. Returns whether it is being saved.
export function givePlain(typed, { stay = false } = {}) {
  if (!desk.sheet) return false;
  const { outOf } = desk.question;
  const plain = typed === "full" ? outOf : typed === "" ? null : Number(typed.replace(",", "."));
  if (plain !== null && !(/^(full|[\d.,]+)$/.test(typed) && plain <= outOf)) {
    complain(
      `Not saved. The mark must be a number from 0 to ${points(outOf)}, and ${typed} is not.`,
    );
    refreshQuestion().catch(() => {}); // Its points may have been raised.
    return false;
  }
  // Items without points are only comments, so they stay beside a plain mark.
  const items = plain === null ? [] : itemsOf(current().items).filter((item) => !item.points);
  return give(typed, plain, items, stay || plain === null);
}

export function toggleItem(item) {
  if (!desk.sheet) return;
  const { rubric, outOf } = desk.question;
  const state = current();
  const adding = !state.items.includes(item.id);
  const items = itemsOf(
    adding ? [...state.items, item.id] : state.items.filter((id) => id !== item.id),
  );
  const plain = (adding && gain(item)) || (state.fixed && item.points) ? null : state.plain;
  const room = outOf - items.reduce((sum, each) => sum + gain(each), 0) + 1e-9;
  const fitsToo = (other) => gain(other) && gain(other) <= room && !items.includes(other);
  const complete = $("single").checked || (gain(item) && !rubric.items.some(fitsToo));
  give(String(plain ?? ""), plain, items, !(adding && complete));
}

function give(typed, plain, items, stay) {
  const marked = plain !== null || items.length > 0;
  const explained = currentNote().trim() || items.some((item) => item.comment);
  if (marked && desk.question.needsReason && !explained) {
    complain("Not saved. Give a reason for replacing the automatic mark. The student sees it.");
    $("comment").focus();
    return false;
  }
  const wasWaiting = isWaiting(current());
  const ids = items.map((item) => item.id);
  // The total of items is the server's to work out.
  const expected = { plain, items: ids, fixed: false, mark: marked ? (plain ?? 0) : null };
  save("marked", { plain: typed, items: ids }, expected);
  focusPaper();
  if (!stay) moveOn({ wasWaiting });
  return true;
}

// Takes the answer as it stands, with its old mark or its repair, and moves on.
export function accept() {
  if (!desk.sheet) return;
  const state = current();
  const unconfirmed = state.changed || (desk.sheet.repairs.length && !state.saving);
  if (state.changed && state.mark > desk.question.outOf) {
    return complain("The old mark is above the question's maximum. Give another.");
  }
  if (unconfirmed) save("confirmed");
  else if (hasDraft()) save("commented");
  else if (isUnmarked(state)) tell("Give this answer a mark, or press J to pass it by.");
  focusPaper();
  if (!isUnmarked(state)) moveOn({ wasWaiting: isWaiting(state) || state.saving });
}

export function toggleGroup() {
  if (!desk.sheet) return;
  desk.group = desk.group.length ? [] : alike();
  if (desk.group.length) tell(`The next mark is for ${counted(desk.group.length + 1, "answer")}.`);
  redraw();
}

export function writeNote(text) {
  desk.drafts.set(desk.id, text);
  desk.failures.delete(desk.id);
  redraw();
}
