// Connects the parts of the marking page, and opens the first answer.

import { get, pause } from "./api.js";
import { connectControls } from "./controls.js";
import { $, focusPaper, whileBusy } from "./dom.js";
import { Editor } from "./editor.js";
import { isNamed } from "./filters.js";
import { Finder } from "./finder.js";
import { listenToKeys } from "./keys.js";
import { Marking } from "./marking.js";
import { Outbox } from "./outbox.js";
import { paintPaper } from "./paper.js";
import { releaseClaims } from "./supply.js";
import { connectTeam } from "./team.js";
import { Viewer } from "./viewer.js";

const REFRESH_MS = 15_000;

/** @param {Summary[]} summaries */
function connect(summaries) {
  const outbox = new Outbox();
  const viewer = new Viewer(summaries, outbox);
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
  const { questions: summaries, bookmark: [stoppedAt, from] } = await get("questions");
  const viewer = connect(summaries);
  const { questions } = viewer;
  const [linked, stopped] = [asked, stoppedAt].map((id) =>
    questions.find(({ summary }) => summary.id === id)
  );
  const waiting = [stopped, ...questions].find((question) => question?.summary.left);
  focusPaper();
  await viewer.open(linked ?? waiting ?? stopped ?? questions[0], linked ? { at } : { from });
  keepFresh(viewer);
});
