// Which key does what.

import { dropTyped, forgetDigit, pressDigit, pressPoint, saveTyped, typeMark } from "./digits.js";
import { $, focusPaper } from "./dom.js";
import { editItem } from "./editor.js";
import { closeFinder, openFinder } from "./finder.js";
import { accept, givePlain, toggleGroup, toggleItem } from "./marking.js";
import { step, stepQuestion } from "./moving.js";
import { desk } from "./state.js";
import { undoLast } from "./undo.js";
import { endRun, hasRunMovedOn, isInWord, pressLetter, startComment } from "./words.js";

const LETTERS = {
  f: { action: () => givePlain("full") },
  g: { action: toggleGroup },
  j: { action: () => step(1) },
  k: { action: () => step(-1) },
  c: { action: () => $("comment").focus(), opens: true },
  m: { action: () => typeMark(), opens: true },
  n: { action: () => $("names").click(), patient: true },
  p: { action: () => $("feedback").click(), patient: true },
  u: { action: undoLast, patient: true },
};

const OTHERS = {
  "]": () => stepQuestion(1),
  "[": () => stepQuestion(-1),
  "/": openFinder,
  "+": () => editItem(null),
  ".": pressPoint,
  ",": pressPoint,
  ...Object.fromEntries([..."0123456789"].map((digit) => [digit, () => pressDigit(digit)])),
};

function commandOf(letter) {
  const item = desk.question.rubric.items.find(({ key }) => key === letter);
  return item ? { action: () => toggleItem(item) } : LETTERS[letter];
}

// Returns nothing for a key that is the browser's.
function actionOf({ key, target, shiftKey, ctrlKey, altKey, metaKey }) {
  const command = (ctrlKey && !altKey) || metaKey; // AltGr types [ on some keyboards.
  const letter = /^\p{L}$/u.test(key) && !command && !(altKey && !ctrlKey);
  const afterRun = (action) => () => (endRun(), action());
  if (key === "Escape") return afterRun(() => leave(target));
  if (key === "Enter") {
    if (target.matches("#mark")) return afterRun(saveTyped);
    if (target.matches("#finder input, #marker")) return focusPaper;
    // After an item that moved on by itself, Enter was meant for the answer before.
    if (command || target.matches("#paper, body"))
      return hasRunMovedOn() ? endRun : afterRun(accept);
  }
  if (letter && target.matches("#mark")) return () => startComment(key);
  if (command || target.matches("textarea, select, input:not([type=checkbox])")) return;
  if (letter) return () => pressLetter(key, shiftKey ? undefined : commandOf(key.toLowerCase()));
  if (/^[ .,:;!?'’-]$/.test(key) && isInWord()) return () => startComment(key);
  return OTHERS[key] && afterRun(OTHERS[key]);
}

function leave(target) {
  if (target.matches("#mark")) dropTyped();
  else if (target.matches("#paper, body") && desk.list) closeFinder();
  focusPaper();
}

export function pressKey(event) {
  if (!desk.question || event.isComposing || document.querySelector("dialog[open]")) return;
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  if (event.repeat) return;
  if (!".,".includes(event.key)) forgetDigit();
  action();
}
