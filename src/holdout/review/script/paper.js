// Draws the answer, with its state and history, and the guide beside it.

import { $, element, markInWords, points, setHtml, setText, unlessSame } from "./dom.js";
import { current, desk, isUnmarked, markOf, named, numberOf, path } from "./state.js";

export function paintPaper() {
  const { question, sheet, id } = desk;
  const state = sheet && current();
  $("paper").ariaBusy = desk.waits > 0 || desk.outbox.length > 0;
  setHtml($("guide"), question.guide);
  setHtml($("answer"), sheet?.html ?? "");
  Object.assign($("vacancy"), { hidden: !!sheet, textContent: desk.vacancy });
  $("heading").hidden = !state;
  $("stale").hidden = !desk.stale;
  $("stale-cause").textContent = desk.stale;
  $("taken").hidden = !state || !(id in question.taken);
  $("taken-by").textContent = question.taken[id];
  paintHistory(sheet?.history ?? []);
  if (!state) return;
  const who = named() && state.name ? `${state.name} ·` : "Answer";
  setText($("who"), `${who} ${numberOf(id)} of ${question.answers.size}`);
  const [tone, words] = badgeOf(state, points(question.outOf));
  Object.assign($("state"), { className: `badge ${tone}`, textContent: words });
  $("extra").hidden = !state.extraCredit;
  $("extra").textContent = `Extra credit: ${points(state.extraCredit)}`;
  $("feedback").href = `${path(question, "answers", id, "feedback")}?names=${named()}`;
}

function badgeOf(state, outOf) {
  const mark = `${markInWords(markOf(state))} of ${outOf}`;
  if (state.saving) return ["plain", "Saving…"];
  if (state.changed) return ["warn", "Changed after marking"];
  if (isUnmarked(state)) return ["info", "Awaiting marking"];
  return state.mark === null
    ? ["plain", `Automatic: ${mark}`]
    : ["good", `Marked: ${mark}, by ${state.marker}`];
}

function paintHistory(events) {
  $("history").hidden = !events.length;
  unlessSame($("events"), events, (list) => list.replaceChildren(...events.map(eventLine)));
}

function eventLine({ marker, time, action, before, after }) {
  const when =
    time && new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const quoted = (comment) => (comment ? `“${comment}”` : "no comment");
  const changes = [markInWords, quoted, (extra) => `extra credit ${points(extra)}`].flatMap(
    (inWords, n) =>
      before[n] === after[n] ? [] : [`${inWords(before[n])} → ${inWords(after[n])}`],
  );
  const what = changes.length ? `: ${changes.join("; ")}` : "";
  const stamp = element("span", { className: "muted" }, when ? ` ${when}` : "");
  return element("li", {}, element("strong", {}, marker), ` ${action}${what}`, stamp);
}
