// The list of answers above the one on the screen.

import { $, button, clicked, counted, element, field, focusPaper } from "./dom.js";
import { markInWords, points } from "./dom.js";
import { isNamed, offerChoices } from "./filters.js";
import { markOf } from "./question.js";

export class Finder {
  /** @type {unknown} The list that the rows were made for. */
  #drawn;
  /** @type {unknown} */
  #scrolledTo;
  #viewer;
  #outbox;

  /**
   * @param {import("./viewer.js").Viewer} viewer
   * @param {import("./outbox.js").Outbox} outbox
   */
  constructor(viewer, outbox) {
    this.#viewer = viewer;
    this.#outbox = outbox;
    $("find").onclick = clicked(this.open);
    $("close-finder").onclick = clicked(this.close);
    $("finder").onsubmit = (event) => event.preventDefault();
    $("finder").oninput = ({ target }) => {
      if (target instanceof HTMLSelectElement) focusPaper();
      this.#search();
    };
  }

  open = () => {
    const wasHidden = $("finder").hidden;
    $("finder").hidden = false;
    field("words").select();
    if (wasHidden) this.#search(this.#viewer.view.id);
  };

  close = () => {
    /** @type {HTMLFormElement} */ ($("finder")).reset();
    $("finder").hidden = true;
    this.#search(this.#viewer.view.id);
  };

  /** @param {string} [at] */
  #search(at) {
    this.#viewer.open(this.#viewer.question, { at, after: this.#outbox.drained() });
  }

  paint() {
    const { list, question, view } = this.#viewer;
    if (!list) return;
    if (!(document.activeElement instanceof HTMLSelectElement)) offerChoices(question);
    if (this.#drawn !== list) $("found").replaceChildren(...[...list].map(this.#row));
    this.#drawn = list;
    $("found-count").textContent = counted(list.size, "answer");
    const numbers = new Map([...question.answers.keys()].map((id, index) => [id, index + 1]));
    const saving = this.#outbox.answers;
    for (const line of $("found").querySelectorAll("button")) {
      const answer = question.answers.get(line.value);
      if (!answer) continue;
      const who = (isNamed() && answer.name) || `Answer ${numbers.get(answer.id)}`;
      const mark = saving.has(answer.id) ? "…" : shortMark(answer, question.outOf);
      [who, mark, answer.mark === null ? "" : answer.marker].forEach((text, n) => {
        if (line.children[n].textContent !== text) line.children[n].textContent = text;
      });
      line.ariaCurrent = answer.id === view.id ? "true" : null;
    }
    if (this.#scrolledTo === view) return;
    $("found").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    this.#scrolledTo = view;
  }

  /** @param {[string, string]} found */
  #row = ([id, start]) => {
    const cells = ["", "", "", start].map((text) => element("span", {}, text));
    return button(() => this.#viewer.show(id), { value: id }, ...cells);
  };
}

/** @type {(answer: Answer, outOf: number) => string} */
const shortMark = (answer, outOf) => {
  const mark = markInWords(markOf(answer));
  if (answer.changed) return `was ${mark}`;
  return markOf(answer) === null ? mark : `${mark} of ${points(outOf)}`;
};
