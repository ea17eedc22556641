// Draws each question's progress, each marker's mean, and who has which share.

import { post } from "./api.js";
import { $, button, clicked, complain, dialog, element, fill, focusPaper } from "./dom.js";
import { menu, say, tell, whileBusy } from "./dom.js";

/** @typedef {import("./question.js").Question} Question */

/** @param {Mean} mean */
const meanOf = ({ mean, count }) => `${mean.toFixed(2)} (${count})`;

/** @param {Node[]} cells */
const row = (...cells) => element("tr", {}, ...cells);

/** @param {(Node | string)[]} content */
const cell = (...content) => element("td", {}, ...content);

/**
 * Returns the function that draws them.
 * @param {import("./viewer.js").Viewer} viewer
 */
export function connectTeam(viewer) {
  $("show-team").onclick = clicked(() => {
    dialog("team").showModal();
    whileBusy(() => viewer.refresh());
  });
  $("question").onchange = () => choose(viewer.questions[menu("question").selectedIndex]);

  /** @param {Question} question */
  function choose(question) {
    dialog("team").close();
    tell("");
    complain("");
    focusPaper();
    viewer.open(question);
  }

  function paintTeam() {
    const { staff, sections } = viewer.overview;
    fill(
      $("sections"),
      [staff, sections],
      () =>
        Object.entries(sections).map(([name, owner]) =>
          element("label", {}, `${name} `, ownerMenu("section", name, owner))
        ),
    );
    const { questions } = viewer;
    const summaries = questions.map(({ summary }) => summary);
    fill($("team-table"), [staff, summaries], () => {
      const names = [...new Set(summaries.flatMap((s) => s.markers.map((m) => m.marker)))].sort();
      const headings = ["Question", "Given to", "Marked", ...names];
      const gaps = element("th", { scope: "row", colSpan: 3 }, "Gap from the other markers");
      return [
        element("thead", {}, row(...headings.map((text) => element("th", { scope: "col" }, text)))),
        element("tbody", {}, ...questions.map((question) => teamRow(question, names))),
        element("tfoot", {}, row(gaps, ...names.map((name) => cell(gapOf(name, summaries))))),
      ];
    });
  }

  /** @type {(kind: string, name: string, owner: string) => Node} */
  const ownerMenu = (kind, name, owner) => {
    const options = ["", ...viewer.overview.staff]
      .map((each) => new Option(each || "Anyone", each, false, each === owner));
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) =>
      whileBusy(() =>
        post("shares", { kind, name, to: target.value }).then(() => viewer.refresh())
      );
    return element("select", { onchange, ariaLabel: `Who has this ${kind}` }, ...options);
  };

  /** @type {(question: Question, names: string[]) => Node} */
  const teamRow = (question, names) => {
    const { id, title, owner, total, left, markers } = question.summary;
    const means = names.map((name) => markers.find(({ marker }) => marker === name));
    const marked = total - left;
    return row(
      element("th", { scope: "row" }, button(() => choose(question), { className: "link" }, title)),
      cell(ownerMenu("question", id, owner)),
      cell(element("progress", { max: total, value: marked }), ` ${marked} of ${total}`),
      ...means.map((mean) => cell(mean ? meanOf(mean) : "")),
    );
  };

  return () => {
    const { question, questions } = viewer;
    const [total, left] = [question.answers.size, viewer.waiting.length];
    Object.assign($("progress"), { max: total || 1, value: total - left });
    say("left", `${total - left} of ${total} marked`);
    const queued = viewer.overview.secondLooks;
    say("queue", queued ? `Second looks (${queued})` : "");
    const means = question.summary.markers.map((each) => `${each.marker} ${meanOf(each)}`);
    say("means", means.length ? `Mean mark: ${means.join(", ")}` : "");
    for (const [id, isTest] of Object.entries({ written: false, tests: true })) {
      const paths = questions.filter((q) => q.summary.isTest === isTest).map((q) => q.path);
      fill($(id), paths, () => paths.map((path) => new Option("", path)));
      $(id).hidden = !paths.length;
    }
    questions.forEach(({ summary }, n) => {
      const waiting = summary === question.summary && total ? left : summary.left;
      const owner = summary.owner && `, given to ${summary.owner}`;
      const text = waiting ? `${summary.title} (${waiting} to mark${owner})` : summary.title;
      const option = menu("question").options[n];
      if (option.textContent !== text) option.textContent = text;
    });
    if (menu("question").value !== question.path) menu("question").value = question.path;
    if (dialog("team").open) paintTeam();
  };
}

/** @type {<T>(all: T[], of: (each: T) => number) => number} */
const sum = (all, of) => all.reduce((total, each) => total + of(each), 0);

/**
 * Questions differ in how hard they are, so only those that a marker shared with others count.
 * @param {string} name
 * @param {Summary[]} summaries
 */
function gapOf(name, summaries) {
  const gaps = summaries.flatMap(({ markers }) => {
    const own = markers.find(({ marker }) => marker === name);
    const others = markers.filter((each) => each !== own);
    if (!own || !others.length) return [];
    const theirs = sum(others, (m) => m.mean * m.count) / sum(others, (m) => m.count);
    return [{ gap: own.mean - theirs, count: own.count }];
  });
  if (!gaps.length) return "";
  const gap = sum(gaps, (each) => each.gap * each.count) / sum(gaps, (each) => each.count);
  return `${gap < 0 ? "−" : "+"}${Math.abs(gap).toFixed(2)}`;
}
