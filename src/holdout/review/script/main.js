// Connects the page's elements to the modules, and opens the first answer.

import { paintControls } from "./controls.js";
import { saveTyped } from "./digits.js";
import { $, focusPaper, report } from "./dom.js";
import { editItem, removeItem, submitItem, withdrawOffer } from "./editor.js";
import { changeFilter, closeFinder, openFinder, paintFinder } from "./finder.js";
import { pressKey } from "./keys.js";
import { toggleGroup, writeNote } from "./marking.js";
import { choose, open, step } from "./moving.js";
import { paintPaper } from "./paper.js";
import { hasDraft } from "./saving.js";
import { refreshOverview, refreshQuestion, refreshSheet } from "./showing.js";
import { desk, painters, whileBusy } from "./state.js";
import { forgetSheets, leave, topUp } from "./supply.js";
import { paintProgress } from "./team.js";
import { undo, undoLast } from "./undo.js";
import { endRun } from "./words.js";

const REFRESH_MS = 15_000;

// A button gives the focus back, so that Enter goes on meaning the answer.
const CLICKS = {
  save: saveTyped,
  undo: undoLast,
  back: () => step(-1),
  skip: () => step(1),
  together: toggleGroup,
  single: () => {},
  find: openFinder,
  "close-finder": closeFinder,
  "add-item": () => editItem(null),
  "undo-edit": () => undo({ question: desk.question, act: desk.question.rubric.lastEdit.act }),
  names: () => (forgetSheets(), whileBusy(refreshQuestion).then(topUp).catch(report)),
  "show-team": () => ($("team").showModal(), whileBusy(refreshOverview).catch(report)),
};

function connect() {
  for (const [id, action] of Object.entries(CLICKS)) {
    $(id).onclick = () => {
      focusPaper();
      if (desk.question) action();
    };
  }
  $("question").onchange = ({ target }) => (choose(target.value), focusPaper());
  $("comment").oninput = ({ target }) => writeNote(target.value);
  $("mark").oninput = ({ target }) => (desk.typedMark = target.value);
  $("marker").value = sessionStorage.getItem("marker") ?? $("marker").value;
  $("marker").onchange = ({ target }) => sessionStorage.setItem("marker", target.value);
  $("finder").oninput = changeFilter;
  $("finder").onsubmit = (event) => event.preventDefault();
  $("item-form").oninput = withdrawOffer;
  $("item-form").onsubmit = (event) => (event.preventDefault(), submitItem());
  $("item-comment").onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) submitItem();
  };
  $("item-remove").onclick = removeItem;
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.querySelector(".close").onclick = () => dialog.close();
    dialog.onclose = () => document.activeElement.matches("textarea") || focusPaper();
  }
  addEventListener("keydown", pressKey);
  addEventListener("pointerdown", endRun);
  addEventListener("pagehide", leave);
  addEventListener("focus", refreshSheet); // The TA may be back from Formgrader.
  addEventListener("beforeunload", (event) => {
    endRun();
    if (desk.outbox.length || desk.failures.size || hasDraft()) event.preventDefault();
  });
}

async function start() {
  const [asked, at] = location.hash.slice(1).split("/");
  history.replaceState(null, "", location.pathname + location.hash); // Without the token.
  const [stoppedAt, from] = await refreshOverview();
  const find = (wanted) => desk.questions.find(wanted);
  const [linked, stopped] = [asked, stoppedAt].map((id) => find((each) => each.id === id));
  const written = (each) => !each.isTest;
  const waiting = find((each) => each.left && written(each)) ?? find((each) => each.left);
  const next = stopped?.left ? stopped : (waiting ?? stopped ?? find(written) ?? desk.questions[0]);
  await (linked ? open(linked, { at }) : open(next, { from }));
  focusPaper();
  setInterval(
    () => Promise.allSettled([refreshOverview(), refreshQuestion(), topUp()]),
    REFRESH_MS,
  );
}

painters.push(paintPaper, paintControls, paintProgress, paintFinder);
connect();
whileBusy(start).catch(report);
