// Tells keys from words that are typed without opening the comment box first.
//
// Letters that follow each other closely make a run. Its keys act on the screen at once, but their
// saves wait for its end. If it turns out to be a word, they are dropped and it starts a comment.

import { $, complain, tell } from "./dom.js";
import { writeNote } from "./marking.js";
import { goTo } from "./moving.js";
import { hold, release, retract } from "./outbox.js";
import { currentNote, desk, numberOf, redraw } from "./state.js";

const GAP_MS = 400;
const PATIENT_GAP_MS = 600;
const RECENT_MS = 2000;
let run = null;

// A `command` has its `action`. One that is `patient` cannot be taken back, so it waits for the
// run's end. One that `opens` a field takes the keys after it out of sight.
export function pressLetter(letter, command) {
  if (run && [...run.text].every((each) => each === letter) && command) endRun();
  if (!command || run?.waiting || (command.opens && run?.text.length > 1))
    return startComment(letter);
  if (!run) beginRun();
  run.text += letter;
  clearTimeout(run.timer);
  run.timer = setTimeout(endRun, command.patient ? PATIENT_GAP_MS : GAP_MS);
  if (command.patient) run.waiting = command.action;
  else command.action();
  if (document.activeElement === $("comment")) endRun();
}

// Whether a space or a comma that comes now would follow a word.
export const isInWord = () => !!run && (run.text.length > 1 || run.text.toLowerCase() === "a");

export const hasRunMovedOn = () => !!run && run.id !== desk.id;

export function endRun() {
  if (!run) return;
  const { waiting } = closeRun();
  release();
  waiting?.();
  redraw();
}

export function startComment(character) {
  const { text, id, note, group, at } = run ? closeRun() : { text: "", ...place() };
  retract();
  if (id && id !== desk.id) {
    desk.drafts.set(id, note);
    goTo(id);
  }
  Object.assign(desk, { group, typedMark: null });
  writeNote(`${note}${/\S$/.test(note) ? " " : ""}${text}${character}`);
  tell("You are writing a comment. Esc leaves it.");
  if (!/^\p{Lu}/u.test(text + character)) warnOfMarksSince(at - RECENT_MS);
  $("comment").focus();
  $("comment").setSelectionRange($("comment").value.length, $("comment").value.length);
}

// A digit or a slow letter may have begun the comment, or been meant as a mark. Only the TA knows.
function warnOfMarksSince(time) {
  const recent = desk.undoable.filter(({ markedAt }) => markedAt > time);
  const numbers = new Set(recent.map(({ id, question }) => numberOf(id, question)));
  if (!numbers.size) return;
  complain(
    `You marked answer ${[...numbers].join(" and ")} just before this comment. If that key was ` +
      "part of the comment, clear the box, and press Esc and then U.",
  );
}

function place() {
  return { id: desk.id, note: currentNote(), group: desk.group, at: performance.now() };
}

function beginRun() {
  run = { text: "", ...place() };
  desk.waits++;
  hold();
  redraw();
}

function closeRun() {
  const closed = run;
  clearTimeout(closed.timer);
  run = null;
  desk.waits--;
  return closed;
}
