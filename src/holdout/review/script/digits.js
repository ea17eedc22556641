// Marks that are typed. A digit alone is a mark, so "1.5" needs care.

import { $, complain, focusPaper } from "./dom.js";
import { accept, givePlain } from "./marking.js";
import { desk, numberOf, redraw } from "./state.js";

const TOO_SOON_MS = 300; // To have read the next answer.
let last = null; // The digit that the previous key gave.
let doubt = "";

export function pressDigit(digit) {
  if (desk.question.outOf >= 10) return typeMark(digit); // It may be the first of two.
  const given = { digit, id: desk.id, at: performance.now() };
  // A group stays on the screen, so that decimals can follow.
  last = givePlain(digit, { stay: desk.group.length > 0 }) ? given : null;
}

export function pressPoint() {
  const sameAnswer = last?.id === desk.id;
  typeMark(sameAnswer ? `${last.digit}.` : "0.");
  if (last && !sameAnswer && performance.now() - last.at < TOO_SOON_MS) {
    doubt =
      `Not saved yet. The ${last.digit} went to answer ${numberOf(last.id)}, and this is the next ` +
      "one. Press Enter again if the mark is for this one. If not, press Esc, then U, then M.";
  }
}

export const forgetDigit = () => (last = null);

export function typeMark(text) {
  [desk.typedMark, doubt] = [text ?? null, ""];
  redraw();
  $("mark").focus();
  if (text === undefined) $("mark").select();
}

export function saveTyped() {
  if (doubt) complain(doubt);
  else if (desk.typedMark === null) accept();
  else givePlain(desk.typedMark.trim());
  doubt = "";
}

export function dropTyped() {
  [desk.typedMark, doubt] = [null, ""];
  focusPaper();
  redraw();
}
