// Adds, edits and removes rubric items. An edit first shows how many answers it changes.

import { newId, post } from "./api.js";
import { $, counted, dialog, field, messageOf, points } from "./dom.js";
import { say, setHtml, tell, whileBusy } from "./dom.js";
import { isNamed } from "./filters.js";

const typedItem = () => ({
  points: field("item-points").value,
  comment: field("item-comment").value,
  ifMissing: field("item-missing").value,
});

export class Editor {
  #id = "";
  /** @type {Item | null} The item as the TA saw it. */
  #before = null;
  /** @type {{after: object | null, shown: number} | null} The edit whose reach is on show. */
  #offer = null;
  #busy = false;
  #viewer;
  #marking;
  #outbox;

  /**
   * @param {import("./viewer.js").Viewer} viewer
   * @param {import("./marking.js").Marking} marking
   * @param {import("./outbox.js").Outbox} outbox
   */
  constructor(viewer, marking, outbox) {
    this.#viewer = viewer;
    this.#marking = marking;
    this.#outbox = outbox;
    $("item-form").oninput = () => this.#withdrawOffer();
    $("item-form").onsubmit = (event) => {
      event.preventDefault();
      this.#attempt(() => (this.#offer ? this.#apply(this.#offer) : this.#propose(typedItem())));
    };
    $("item-comment").onkeydown = $("item-missing").onkeydown = ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) $("item-save").click();
    };
    $("item-remove").onclick = () => this.#attempt(() => this.#propose(null));
  }

  /**
   * Without an item, it adds one, which starts with the comment that is being written.
   * @param {Item} [item]
   */
  open(item) {
    [this.#id, this.#before] = [item?.id ?? newId(), item ?? null];
    $("editor-title").textContent = item ? "Edit the item" : "New item";
    field("item-points").value = item ? `${item.deducts ? "-" : ""}${item.points}` : "";
    field("item-comment").value = item?.comment ?? this.#newNote;
    field("item-missing").value = item?.if_missing ?? "";
    $("item-remove").hidden = !item;
    $("item-scheme").hidden = !item?.criterion;
    setHtml($("item-criterion"), this.#viewer.question.rubric.html[this.#id]?.criterion ?? "");
    this.#withdrawOffer();
    dialog("editor").showModal();
    $(item ? "item-comment" : "item-points").focus();
  }

  get #newNote() {
    return this.#viewer.view.sheet?.state.note ? "" : this.#marking.form.note;
  }

  #withdrawOffer() {
    this.#offer = null;
    say("item-notice", "");
    $("item-save").textContent = "Save";
  }

  /** @param {() => Promise<unknown>} work */
  #attempt(work) {
    if (this.#busy) return;
    this.#busy = true;
    whileBusy(() =>
      this.#outbox.drained().then(work).catch((error) => this.#refused(error))
        .finally(() => (this.#busy = false))
    );
  }

  /** @param {unknown} error */
  async #refused(error) {
    const { question } = this.#viewer;
    this.#withdrawOffer();
    await question.load(isNamed());
    // After someone else's edit, a second try starts from theirs.
    const [now = this.#before] = question.itemsOf([this.#id]);
    const theirs = now && JSON.stringify(now) !== JSON.stringify(this.#before)
      ? ` It is now worth ${points(now.points)}, and says “${now.comment}”.`
      : "";
    this.#before = now;
    say("item-notice", `Not saved. ${messageOf(error)}${theirs}`);
  }

  /** @param {object | null} after */
  async #propose(after) {
    const typed = JSON.stringify(typedItem());
    const { answers, marks, unmarked, fixed } = await post(
      `${this.#viewer.question.path}/rubric/reach`,
      { id: this.#id, before: this.#before, after },
    );
    if (!dialog("editor").open || typed !== JSON.stringify(typedItem())) return;
    if (!answers) return this.#apply({ after, shown: 0 });
    this.#offer = { after, shown: answers };
    const whom = counted(answers, "answer");
    const sentences = [
      `This reaches ${whom}, and ${counted(marks, "mark")} will change.`,
      unmarked && `${counted(unmarked, "answer")} will need marking again.`,
      fixed && `${counted(fixed, "mark")} from Formgrader will stay.`,
    ];
    say("item-notice", sentences.filter(Boolean).join(" "));
    $("item-save").textContent = `${after ? "Change" : "Remove it from"} ${whom}`;
    $("item-save").focus();
  }

  /** @param {{after: object | null, shown: number}} offer */
  async #apply(offer) {
    const [{ question }, id, before, act] = [this.#viewer, this.#id, this.#before, newId()];
    await this.#outbox.send(question, "rubric/edit", { ...offer, id, before, act });
    this.#marking.remember({ question, act });
    if (!before && this.#newNote) this.#marking.write({ note: "" });
    dialog("editor").close();
    const key = question.itemsOf([id])[0]?.key;
    tell(
      before
        ? `Changed the rubric, for ${counted(offer.shown, "answer")}.`
        : `Added the item${key ? `, on Alt+${key}` : ""}.`,
    );
    if (offer.shown) await this.#viewer.showAnew();
  }
}
