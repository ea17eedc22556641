// Which of a question's answers the list holds.

import { get } from "./api.js";
import { $, field, fill, menu, points, signed } from "./dom.js";
import { isWaiting, markOf } from "./question.js";

/** @typedef {import("./question.js").Question} Question */

/** @param {string[]} texts */
const asChoices = (texts) => [...new Set(texts)].filter(Boolean).map((text) => [text, text]);

export const QUEUE = "For a second look";

/** @type {Record<string, (answer: Answer) => unknown>} */
const STATES = {
  "To mark": isWaiting,
  "Changed after marking": (answer) => answer.changed,
  "Doubt to confirm": (answer) => answer.doubted,
  "Marked by hand": (answer) => answer.mark !== null && !answer.changed,
  "With a comment of its own": (answer) => answer.note,
  [QUEUE]: (answer) => answer.secondLook,
  "With a note for staff": (answer) => answer.staffNote,
  "With extra credit": (answer) => answer.extraCredit,
  Blank: (answer) => answer.blank,
};

/**
 * For each menu: its choices, as values and labels, and whether an answer fits one.
 * @type {Record<string, {
 *   choices: (answers: Answer[], rubric: Rubric) => string[][],
 *   fits: (answer: Answer, value: string) => unknown,
 * }>}
 */
const MENUS = {
  "by-state": {
    choices: () => asChoices(Object.keys(STATES)),
    fits: (answer, name) => STATES[name](answer),
  },
  "by-item": {
    choices: (_, { items }) =>
      items.map((i) => [i.id, `${signed(i)} ${(i.comment || i.criterion).slice(0, 60)}`]),
    fits: (answer, id) => answer.items.includes(id),
  },
  "by-mark": {
    choices: (answers) =>
      asChoices(answers.flatMap((a) => markOf(a) ?? []).sort((a, b) => a - b).map(points)),
    fits: (answer, mark) => points(markOf(answer) ?? NaN) === mark,
  },
  "by-marker": {
    choices: (answers) => asChoices(answers.map((answer) => answer.marker).sort()),
    fits: (answer, name) => answer.marker === name && answer.mark !== null,
  },
};

export const isNamed = () =>
  field("names").checked || (!$("finder").hidden && !!field("student").value.trim());

export const isInQueue = () => menu("by-state").value === QUEUE;

/** @param {Question} question */
export function offerChoices(question) {
  for (const [id, { choices }] of Object.entries(MENUS)) {
    const offered = choices([...question.answers.values()], question.rubric);
    const [any, chosen] = [menu(id).options[0], menu(id).selectedOptions[0]];
    // A choice stays on offer when its last answer is corrected, but not under another question.
    const gone = chosen.value && !offered.some(([value]) => value === chosen.value);
    if (gone && $(id).dataset.question === question.path) offered.push([chosen.value, chosen.text]);
    $(id).dataset.question = question.path;
    fill($(id), offered, () => [
      any,
      ...offered.map(([value, label]) => new Option(label, value, false, value === chosen.value)),
    ]);
  }
}

/**
 * The start of each one's text, by id. It is worked out once, so a correction stays in it.
 * @param {Question} question
 * @returns {Promise<Map<string, string> | null>} Null while the list is closed.
 */
export async function findAnswers(question) {
  if ($("finder").hidden) return null;
  offerChoices(question);
  const query = { words: field("words").value, student: field("student").value };
  const { found } = await get(`${question.path}/search`, query);
  const chosen = Object.entries(MENUS).filter(([id]) => menu(id).value);
  const fitting = [...question.answers.values()].filter((answer) =>
    answer.id in found && chosen.every(([id, { fits }]) => fits(answer, menu(id).value))
  );
  return new Map(fitting.map(({ id }) => [id, found[id]]));
}
