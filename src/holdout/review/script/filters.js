// Which of a question's answers the list holds.

import { get } from "./api.js";
import { $, points, signed, unlessSame } from "./dom.js";
import { isWaiting, markOf, path } from "./state.js";

const asChoices = (texts) => [...new Set(texts)].filter(Boolean).map((text) => [text, text]);

const STATES = {
  "To mark": isWaiting,
  "Changed after marking": (state) => state.changed,
  "Repair to confirm": (state) => state.doubted,
  "Marked by hand": (state) => state.mark !== null && !state.changed,
  "With a comment of its own": (state) => state.note,
  "With extra credit": (state) => state.extraCredit,
  Blank: (state) => state.blank,
};

// For each menu: its choices, as values and labels, and whether an answer fits one.
const MENUS = {
  "by-state": {
    choices: () => asChoices(Object.keys(STATES)),
    fits: (state, name) => STATES[name](state),
  },
  "by-item": {
    choices: (answers, { items }) =>
      items.map((item) => [
        item.id,
        `${signed(item)} ${(item.comment || item.criterion).slice(0, 60)}`,
      ]),
    fits: (state, id) => state.items.includes(id),
  },
  "by-mark": {
    choices: (answers) => {
      const marks = answers.map(markOf).filter((mark) => mark !== null);
      return asChoices(marks.sort((a, b) => a - b).map(points));
    },
    fits: (state, mark) => markOf(state) !== null && points(markOf(state)) === mark,
  },
  "by-marker": {
    choices: (answers) => asChoices(answers.map((state) => state.marker).sort()),
    fits: (state, name) => state.marker === name && state.mark !== null,
  },
};

export function offerChoices(question) {
  for (const [id, menu] of Object.entries(MENUS)) {
    const choices = menu.choices([...question.answers.values()], question.rubric);
    const [any, chosen] = [$(id).options[0], $(id).selectedOptions[0]];
    // A choice stays on offer when its last answer is corrected, but not under another question.
    const gone = chosen.value && !choices.some(([value]) => value === chosen.value);
    if (gone && $(id).dataset.question === question.id) choices.push([chosen.value, chosen.text]);
    $(id).dataset.question = question.id;
    unlessSame($(id), choices, (select) => {
      const option = ([value, label]) => new Option(label, value, false, value === chosen.value);
      select.replaceChildren(any, ...choices.map(option));
    });
  }
}

// The start of each one's text, by id. It is worked out once, so a correction stays in it.
export async function findAnswers(question) {
  offerChoices(question);
  const query = { words: $("words").value, student: $("student").value };
  const { found } = await get(path(question, "search"), query);
  const fits = (state) =>
    Object.entries(MENUS).every(([id, menu]) => !$(id).value || menu.fits(state, $(id).value));
  const fitting = [...question.answers.values()].filter(
    (state) => state.id in found && fits(state),
  );
  return new Map(fitting.map(({ id }) => [id, found[id]]));
}
