// Draws the answer with its state, or the end of the question, and the guide beside it.

import { lab, root } from "./api.js";
import { $, counted, markInWords, points, say, setHtml } from "./dom.js";
import { isNamed } from "./filters.js";
import { markOf } from "./question.js";

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {number} saving How many changes the server has not acknowledged.
 */
export function paintPaper(viewer, saving) {
  const { question, view: { sheet, ended, outdated, stale } } = viewer;
  const state = sheet?.state;
  setHtml($("guide"), question.guide);
  setHtml($("answer"), sheet?.html ?? "");
  $("loading").hidden = !!(sheet || ended);
  $("end").hidden = !ended;
  $("heading").hidden = !state;
  $("outdated").hidden = !outdated;
  $("stale").hidden = !stale;
  say("stale-cause", stale ?? "");
  const other = question.taken[state?.id ?? ""];
  say("taken", other ? `This answer is with ${other}.` : "");
  if (ended) {
    say("end-title", viewer.list ? "End of the list" : "End of the question");
    say("end-text", saving ? "Saving…" : whatIsLeft(viewer));
  }
  if (!state) return;
  const name = isNamed() && question.answers.get(state.id)?.name;
  const place = `${question.numberOf(state.id)} of ${question.answers.size}`;
  say("who", name ? `${name} · ${place}` : `Answer ${place}`);
  const [tone, words] = badgeOf(state, points(question.outOf));
  Object.assign($("state"), { className: `badge ${tone}`, textContent: words });
  say("extra", state.extraCredit ? `Extra credit: ${points(state.extraCredit)}` : "");
  const address = `${root}${question.path}/answers/${state.id}`;
  const whose = new URLSearchParams({ lab, question: question.summary.id, answer: state.id });
  $("whole-work").setAttribute("href", `work?${whose}`);
  $("feedback").setAttribute("href", `${address}/feedback?names=${isNamed()}`);
}

/** @type {(state: Answer, outOf: string) => [string, string]} */
const badgeOf = (state, outOf) => {
  const mark = `${markInWords(markOf(state))} of ${outOf}`;
  if (state.changed) return ["warn", "Changed after marking"];
  if (markOf(state) === null) return ["info", "Awaiting marking"];
  return state.mark === null
    ? ["plain", `Automatic: ${mark}`]
    : ["good", `Marked: ${mark}, by ${state.marker}`];
};

/** @param {import("./viewer.js").Viewer} viewer */
function whatIsLeft({ question, questions, waiting, list }) {
  if (list) return list.size ? "Esc closes the list." : "No answer fits.";
  const free = waiting.filter(({ id }) => !(id in question.taken));
  if (free.length) return `It has ${counted(free.length, "answer")} left. Enter goes back to mark.`;
  const others = [...new Set(waiting.map(({ id }) => question.taken[id]))].join(" and ");
  if (others) return `The answers that are left are with ${others}. Alt+↓ opens the next question.`;
  return questions.some((each) => each !== question && each.summary.left)
    ? "Every answer to it is marked. Alt+↓ opens the next question."
    : "Everything is marked.";
}
