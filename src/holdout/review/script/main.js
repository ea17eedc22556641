// Connects the parts of the marking page, and opens the first answer.

import { get, lab, marker, pause } from "./api.js";
import { connectControls } from "./controls.js";
import { $, focusPaper, menu, say, whileBusy } from "./dom.js";
import { Editor } from "./editor.js";
import { isNamed, offerChoices, QUEUE } from "./filters.js";
import { Finder } from "./finder.js";
import { listenToKeys } from "./keys.js";
import { Marking } from "./marking.js";
import { Outbox } from "./outbox.js";
import { paintPaper } from "./paper.js";
import { releaseClaims } from "./supply.js";
import { connectTeam } from "./team.js";
import { Viewer } from "./viewer.js";

const REFRESH_MS = 15_000;

/** @param {Overview} overview */
function connect(overview) {
  const outbox = new Outbox();
  const viewer = new Viewer(overview, outbox);
  const marking = new Marking(viewer, outbox);
  const finder = new Finder(viewer, outbox);
  const paintControls = connectControls(viewer, marking, new Editor(viewer, marking, outbox));
  const paintTeam = connectTeam(viewer);
  listenToKeys(viewer, marking, finder);
  $("names").onchange = () => (focusPaper(), whileBusy(() => viewer.question.load(isNamed())));
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.querySelector(".close")?.addEventListener("click", () => dialog.close());
    dialog.onclose = () => document.activeElement?.matches("textarea, input") || focusPaper();
  }
  addEventListener("redraw", () => {
    paintPaper(viewer, outbox.size);
    paintControls();
    paintTeam();
    finder.paint();
  });
  addEventListener("click", ({ detail }) => {
    // After a click on a heading that folds, Enter goes on meaning the answer.
    if (detail && document.activeElement?.matches("summary")) focusPaper();
  });
  addEventListener("pagehide", releaseClaims);
  addEventListener("beforeunload", (event) => {
    if (outbox.size || marking.hasDraft || marking.unsaved.length) event.preventDefault();
  });
  return viewer;
}

/** @param {Viewer} viewer */
async function keepFresh(viewer) {
  for (;;) {
    // On focus, the TA may be back from Formgrader.
    await Promise.race([pause(REFRESH_MS), new Promise((focused) => (onfocus = focused))]);
    await viewer.refresh().catch(() => {}); // The next move asks again, and says so if that fails.
  }
}

whileBusy(async () => {
  const [asked, at] = location.hash.slice(1).split("/");
  /** @type {Overview} */
  const overview = await get("questions");
  if (!overview.questions.length) {
    return say("loading", `There is nothing to mark yet. Run \`holdout grade ${lab}\`.`);
  }
  const [viewer, [stoppedAt, from]] = [connect(overview), overview.bookmark];
  const { questions } = viewer;
  const [linked, stopped] = [asked, stoppedAt].map((id) =>
    questions.find(({ summary }) => summary.id === id)
  );
  const given = questions.filter(({ summary }) => summary.owner === marker);
  const waiting = [stopped, ...given, ...questions].find((question) => question?.summary.mine);
  const first = linked ?? waiting ?? stopped ?? questions[0];
  if (new URLSearchParams(location.search).has("queue")) {
    offerChoices(first);
    menu("by-state").value = QUEUE;
    $("finder").hidden = false;
  }
  focusPaper();
  await viewer.open(first, linked ? { at } : { from });
  keepFresh(viewer);
});
