// Draws the rubric, the mark and the comment, and passes on what a TA does to them.

import { $, button, clicked, counted, element, field, fill, markInWords } from "./dom.js";
import { focusPaper, points, say, signed, worded } from "./dom.js";
import { withLineLabel } from "./lines.js";

const MOST_REUSED = 20;

/** @type {(id: string, text: string) => void} */
const setValue = (id, text) => {
  if (field(id).value !== text) field(id).value = text;
};

/**
 * Returns the function that draws them.
 * @param {import("./viewer.js").Viewer} viewer
 * @param {import("./marking.js").Marking} marking
 * @param {import("./editor.js").Editor} editor
 */
export function connectControls(viewer, marking, editor) {
  $("mark").onfocus = () => field("mark").select();
  $("mark").oninput = () => marking.typeMark(field("mark").value);
  $("comment").oninput = () => marking.write({ note: field("comment").value });
  $("staff-note").oninput = () => marking.write({ staffNote: field("staff-note").value });
  $("second-look").onchange = () => {
    marking.write({ secondLook: field("second-look").checked });
    $("staff-details").toggleAttribute("open", marking.form.secondLook);
    $(marking.form.secondLook ? "staff-note" : "paper").focus();
  };
  // At once, or what is typed next would go into the comment, which the student sees.
  $("staff-toggle").onclick = (event) => {
    event.preventDefault();
    $($("staff-details").toggleAttribute("open") ? "staff-note" : "paper").focus();
  };
  $("answer").onclick = (event) => {
    const note = withLineLabel(event, marking.form.note);
    if (!note) return;
    marking.write({ note });
    $("comment").focus();
  };
  viewer.addEventListener("view", () => $("staff-details").removeAttribute("open"));
  $("together").onchange = () => (focusPaper(), marking.toggleGroup());
  $("save").onclick = clicked(() => marking.submit());
  $("undo").onclick = clicked(() => marking.undo());
  $("discard").onclick = clicked(() => marking.discard());
  $("back").onclick = () => (focusPaper(), viewer.step(-1));
  $("skip").onclick = () => (focusPaper(), viewer.step(1));
  $("add-item").onclick = clicked(() => editor.open());
  $("undo-edit").onclick = clicked(() => {
    const { question } = viewer;
    if (question.rubric.lastEdit) marking.undo({ question, act: question.rubric.lastEdit.act });
  });

  /** @param {Answer[]} answers */
  function paintRubric(answers) {
    const { items, html, lastEdit } = viewer.question.rubric;
    fill($("rubric"), items, () => items.map((item) => itemRow(item, html[item.id])));
    items.forEach(({ id }, n) => {
      const [give, edit] = $("rubric").children[n].children;
      give.ariaPressed = String(marking.form.items.includes(id));
      edit.children[0].textContent = `${answers.filter((a) => a.items.includes(id)).length}×`;
    });
    say("undo-edit", lastEdit ? `Undo the last edit, by ${lastEdit.marker}` : "");
  }

  /** @type {(item: Item, html: Rubric["html"][string]) => Node} */
  const itemRow = (item, { comment, criterion }) => {
    const words = element("span", { className: "prose", innerHTML: comment || criterion });
    const key = element(item.key ? "kbd" : "span", { title: `Alt+${item.key}` }, item.key);
    const worth = element("strong", { className: "number" }, signed(item));
    const uses = element("small", { className: "muted", title: "Answers that have it" });
    const look = comment ? {} : { className: "item unworded", title: "Students see no words yet." };
    return element(
      "li",
      {},
      button(() => marking.toggleItem(item.id), { className: "item", ...look }, key, worth, words),
      button(() => editor.open(item), { className: "edit" }, "Edit ", uses),
    );
  };

  function paintMark() {
    const [{ question: { outOf }, view }, { form, mark }] = [viewer, marking];
    const whole = [...Array(outOf <= 6 ? Math.ceil(outOf) : 1).keys()];
    const offered = isNaN(outOf) ? [] : [...whole, outOf];
    fill(
      $("marks"),
      outOf,
      () =>
        offered.map((value) => button(() => marking.typeMark(String(value)), {}, points(value))),
    );
    offered.forEach((value, n) => ($("marks").children[n].ariaPressed = String(value === mark)));
    setValue("mark", form.plain);
    field("mark").placeholder = mark === null ? "" : points(mark);
    $("draft").hidden = !marking.hasDraft;
    $("draft-mark").textContent = Number.isNaN(mark) ? "not a number" : markInWords(mark);
    const others = form.group.length || marking.alike.length;
    const kind = view.sheet?.state.blank ? "blank" : "identical";
    $("group").hidden = !others;
    field("together").checked = form.group.length > 0;
    $("group-text").textContent = `Also mark ${counted(others, `other ${kind} answer`)}`;
  }

  /** @param {Answer[]} answers */
  function paintComment(answers) {
    const label = viewer.question.summary.isTest ? "Reason or comment" : "Comment";
    field("comment").placeholder = `${label}, which the student sees`;
    setValue("comment", marking.form.note);
    setValue("staff-note", marking.form.staffNote);
    field("second-look").checked = marking.form.secondLook;
    field("staff-note").disabled = field("second-look").disabled = !viewer.view.sheet;
    const uses = Map.groupBy(answers.filter(({ note }) => note), ({ note }) => note);
    const notes = [...uses].sort((a, b) => b[1].length - a[1].length).slice(0, MOST_REUSED)
      .map(([note]) => note);
    $("earlier").hidden = !notes.length;
    fill($("reuse"), notes, () => notes.map((note) => button(() => reuse(note), {}, note)));
  }

  /** @param {string} earlier */
  function reuse(earlier) {
    const { note } = marking.form;
    if (!note.includes(earlier)) marking.write({ note: `${note}\n${earlier}`.trim() });
  }

  function paintUnsaved() {
    const { unsaved } = marking;
    const facts = [viewer.view.id, unsaved.map(([id, { refusal }]) => [id, refusal])];
    fill($("unsaved"), facts, () =>
      unsaved.map(([id, { question, refusal }]) => {
        const what = `answer ${question.numberOf(id)} of ${question.summary.title}`;
        const show = button(() => viewer.open(question, { at: id }), {}, "Show it");
        return element(
          "div",
          { className: `notice ${refusal ? "bad" : "warn"}` },
          ...worded(`Not saved: ${refusal ? `${what}. ${refusal}` : `your draft on ${what}.`} `),
          id === viewer.view.id ? "Enter saves yours. " : show,
          button(() => marking.discard(id), {}, "Discard it"),
        );
      }));
  }

  return () => {
    const answers = [...viewer.question.answers.values()];
    field("entry").disabled = !!viewer.view.ended;
    field("undo").disabled = !marking.canUndo;
    paintRubric(answers);
    paintMark();
    paintComment(answers);
    paintUnsaved();
  };
}
