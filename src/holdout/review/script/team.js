// Draws each question's progress, and each marker's mean.

import { $, button, element, focusPaper, setText, unlessSame } from "./dom.js";
import { choose } from "./moving.js";
import { desk, isWaiting, states } from "./state.js";

const meanOf = ({ mean, count }) => `${mean.toFixed(2)} (${count})`;

export function paintProgress() {
  const { question, questions } = desk;
  const [total, left] = [question.answers.size, states().filter(isWaiting).length];
  Object.assign($("progress"), { max: total, value: total - left });
  $("left").textContent = `${total - left} of ${total} marked`;
  const means = question.markers.map((each) => `${each.marker} ${meanOf(each)}`);
  $("means").textContent = means.length ? `Mean mark: ${means.join(", ")}` : "";
  const ids = questions.map(({ id }) => id);
  unlessSame($("question"), ids, () => {
    fillGroup($("written"), false);
    fillGroup($("tests"), true);
  });
  for (const option of $("question").options) {
    const each = questions.find(({ id }) => id === option.value);
    const waiting = each === question ? left : each.left;
    setText(option, waiting ? `${each.title} (${waiting} to mark)` : each.title);
  }
  if (desk.id && $("question").value !== question.id) $("question").value = question.id;
  if ($("team").open) paintTeam();
}

function fillGroup(group, isTest) {
  const fitting = desk.questions.filter((each) => each.isTest === isTest);
  group.replaceChildren(...fitting.map(({ id }) => new Option("", id)));
  group.hidden = !fitting.length;
}

const row = (...cells) => element("tr", {}, ...cells);
const cell = (...content) => element("td", {}, ...content);

function paintTeam() {
  const questions = desk.questions
    .filter((each) => !each.isTest || each.left || each.markers.length)
    .map(({ id, title, total, left, markers }) => ({ id, title, total, left, markers }));
  unlessSame($("team-table"), questions, (table) => {
    const means = questions.flatMap((each) => each.markers);
    const names = [...new Set(means.map(({ marker }) => marker))].sort();
    const heading = (name) => element("th", { scope: "col" }, name);
    const gaps = element("th", { scope: "row", colSpan: 2 }, "Gap from the other markers");
    table.replaceChildren(
      element("thead", {}, row(...["Question", "Marked", ...names].map(heading))),
      element("tbody", {}, ...questions.map((question) => teamRow(question, names))),
      element("tfoot", {}, row(gaps, ...names.map((name) => cell(gapOf(name, questions))))),
    );
  });
}

function teamRow({ id, title, total, left, markers }, names) {
  const go = () => ($("team").close(), choose(id), focusPaper());
  const means = names.map((name) => markers.find(({ marker }) => marker === name));
  const marked = total - left;
  return row(
    element("th", { scope: "row" }, button(go, { className: "link" }, title)),
    cell(element("progress", { max: total, value: marked }), ` ${marked} of ${total}`),
    ...means.map((mean) => cell(mean ? meanOf(mean) : "")),
  );
}

// Questions differ in how hard they are, so only those that a marker shared with others count.
function gapOf(name, questions) {
  const sum = (means, of) => means.reduce((total, each) => total + of(each), 0);
  const gaps = questions.flatMap(({ markers }) => {
    const own = markers.find(({ marker }) => marker === name);
    const others = markers.filter((each) => each !== own);
    if (!own || !others.length) return [];
    const theirs =
      sum(others, (each) => each.mean * each.count) / sum(others, (each) => each.count);
    return [{ gap: own.mean - theirs, count: own.count }];
  });
  if (!gaps.length) return "";
  const gap = sum(gaps, (each) => each.gap * each.count) / sum(gaps, (each) => each.count);
  return `${gap < 0 ? "−" : "+"}${Math.abs(gap).toFixed(2)}`;
}
