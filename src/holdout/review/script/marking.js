// What a TA types or clicks is a draft on the answer that is shown. Only `submit` saves it.

import { newId } from "./api.js";
import { complain, counted, markInWords, messageOf } from "./dom.js";
import { points, redraw, tell, whileBusy } from "./dom.js";
import { isInQueue } from "./filters.js";
import { isWaiting, markOf } from "./question.js";

/** @typedef {import("./question.js").Question} Question */
/** @typedef {{question: Question, act: string, id?: string}} Change An edit of a rubric has no id. */

const COMING = ""; // Stands for the answer that is on its way.

/** @param {Item} item */
const gain = (item) => (item.deducts ? 0 : item.points);

/**
 * Null for an empty field, and NaN for what is no number.
 * @param {string} typed
 */
function parseMark(typed) {
  if (!typed.trim()) return null;
  return /^\s*(\d+[.,]?\d*|[.,]\d+)\s*$/.test(typed) ? Number(typed.replace(",", ".")) : NaN;
}

export class Marking {
  /** @type {Map<string, {question: Question, form: Partial<Form>, refusal?: string}>} By answer. */
  #drafts = new Map();
  /** @type {Change[]} */
  #undoable = [];
  #viewer;
  #outbox;

  /**
   * @param {import("./viewer.js").Viewer} viewer
   * @param {import("./outbox.js").Outbox} outbox
   */
  constructor(viewer, outbox) {
    this.#viewer = viewer;
    this.#outbox = outbox;
    viewer.addEventListener("view", () => this.#adoptEarlyKeys());
  }

  get #answer() {
    return this.#viewer.view.sheet?.state;
  }

  get #id() {
    return this.#answer?.id ?? COMING;
  }

  get #draft() {
    return this.#drafts.get(this.#id)?.form ?? {};
  }

  /** @returns {Form} The draft, over what is saved. */
  get form() {
    const { plain = null, items = [], note = "", staffNote = "" } = this.#answer ?? {};
    // In the head TA's queue, Enter settles the answer.
    const secondLook = !!this.#answer?.secondLook && !isInQueue();
    return {
      plain: String(plain ?? ""),
      items,
      note,
      staffNote,
      secondLook,
      group: [],
      ...this.#draft,
    };
  }

  get hasDraft() {
    return this.#drafts.has(this.#id);
  }

  /** The drafts that were left behind or refused. */
  get unsaved() {
    return [...this.#drafts].filter(([id, { refusal }]) => refusal || id !== this.#id);
  }

  get canUndo() {
    return this.#undoable.length > 0;
  }

  /** The mark that Enter would leave. The server works it out in the same way. */
  get mark() {
    const { question } = this.#viewer;
    if (this.#draft.plain === undefined) return this.#answer?.mark ?? null;
    const [plain, items] = [parseMark(this.form.plain), question.itemsOf(this.form.items)];
    if (!items.length || (plain ?? 0) > question.outOf) return plain;
    const fromFull = !items.some(gain) && items.some((item) => item.deducts);
    const start = plain ?? (fromFull ? question.outOf : 0);
    const sum = items.reduce((sum, item) => sum + (item.deducts ? -1 : 1) * item.points, start);
    return Math.min(Math.max(sum, 0), question.outOf);
  }

  /** @param {Partial<Form>} change */
  write(change) {
    const { question, view } = this.#viewer;
    if (!view.ended) this.#drafts.set(this.#id, { question, form: { ...this.#draft, ...change } });
    redraw();
  }

  /** @param {string} plain */
  typeMark(plain) {
    // Items without points are only comments, so they stay beside a typed mark.
    const kept = this.#viewer.question.itemsOf(this.form.items).filter((item) => !item.points);
    this.write({ plain, items: plain ? kept.map(({ id }) => id) : [] });
  }

  /** @param {string} id */
  toggleItem(id) {
    const [item] = this.#viewer.question.itemsOf([id]);
    if (!this.#answer || !item) return;
    const { plain, items } = this.form;
    const adding = !items.includes(id);
    const fixed = this.#answer.fixed && this.#draft.plain === undefined;
    this.write({
      plain: (adding && gain(item)) || (fixed && item.points) ? "" : plain,
      items: adding ? [...items, id] : items.filter((each) => each !== id),
    });
  }

  get alike() {
    if (!this.#answer) return [];
    const saving = this.#outbox.answers;
    return this.#viewer.question.alike(this.#answer)
      .filter(({ id }) => !saving.has(id) && !this.#drafts.has(id));
  }

  toggleGroup() {
    if (this.#answer) this.write({ group: this.form.group.length ? [] : this.alike });
  }

  discard(id = this.#id) {
    this.#drafts.delete(id);
    complain("");
    redraw();
  }

  /** Saves the draft, or takes the answer as it stands, and moves on. */
  submit() {
    const viewer = this.#viewer;
    const { question, view: { sheet, ended, outdated } } = viewer;
    if (ended) return viewer.waiting.length && !viewer.list && viewer.open(question);
    if (!sheet) {
      this.discard();
      return complain("Nothing was saved, because no answer was on the screen yet.");
    }
    const { state } = sheet;
    if (outdated) return viewer.show(state.id);
    const marks = this.#draft.plain !== undefined || this.form.group.length > 0;
    const inDoubt = state.changed || state.doubted || sheet.repairs.length > 0;
    const confirms = inDoubt && !this.form.secondLook; // That is then for the head TA.
    const noted = this.hasDraft || !!state.secondLook !== this.form.secondLook;
    const action = marks ? "marked" : confirms ? "confirmed" : noted ? "commented" : null;
    const fault = this.#fault(action, state);
    complain(fault);
    if (fault) return;
    const answers = [state, ...this.form.group];
    if (action) this.#save(action, answers, sheet.repairs);
    viewer.moveOn(answers.map(({ id }) => id), isWaiting(state));
  }

  /** @param {Change} change */
  remember(change) {
    this.#undoable.push(change);
  }

  /** Takes back a save or an edit, by default this page's latest, and shows what that changed. */
  undo(change = this.#undoable.at(-1)) {
    if (!change) return tell("There is nothing to undo.");
    this.#forget(change.act);
    complain("");
    const after = this.#takeBack(change).then(tell, (error) => {
      tell("");
      complain(`Not undone. ${messageOf(error)}`);
    });
    this.#viewer.open(change.question, { at: change.id ?? this.#id, after });
  }

  /** @type {(action: string | null, answer: Answer) => string} */
  #fault = (action, answer) => {
    const { question } = this.#viewer;
    const { form, mark } = this;
    if (!action) {
      return markOf(answer) === null ? "Give this answer a mark, or press → to pass." : "";
    }
    if (action === "commented" || mark === null) return "";
    if (!(mark <= question.outOf)) {
      const range = `a number from 0 to ${points(question.outOf)}`;
      return `Not saved. The mark must be ${range}, and ${form.plain || mark} is not.`;
    }
    const explained = form.note.trim() || question.itemsOf(form.items).some((i) => i.comment);
    return action === "marked" && question.needsReason && !explained
      ? "Not saved. Type a reason for replacing the automatic mark. The student sees it."
      : "";
  };

  /** @type {(action: string, answers: Answer[], repairs: string[]) => void} */
  #save = (action, answers, repairs) => {
    const [{ question }, id, draft, act] = [this.#viewer, this.#id, this.#draft, newId()];
    const { group: _, ...form } = this.form;
    const seen = Object.fromEntries(answers.map((each) => [each.id, each.version]));
    const body = { ...form, act, action, seen, repairs, outOf: question.outOf };
    const sent = this.#outbox.send(question, "marks", body, Object.keys(seen));
    const whom = answers[1] ? counted(answers.length, "answer") : `answer ${question.numberOf(id)}`;
    this.#drafts.delete(id);
    this.remember({ question, act, id });
    tell("Saving…");
    whileBusy(() =>
      sent.then(({ answers: [answer] }) => {
        const saved = action === "marked"
          ? `Saved ${markInWords(answer.mark)} for`
          : "Saved the notes on";
        const left = action !== "marked" && markOf(answer) === null
          ? ", which has no mark yet"
          : "";
        tell(`${action === "confirmed" ? "Confirmed" : saved} ${whom}${left}.`);
      }, (error) => {
        this.#forget(act);
        const form = { ...draft, group: [], ...this.#drafts.get(id)?.form };
        this.#drafts.set(id, { question, form, refusal: messageOf(error) });
        tell("");
      })
    );
  };

  /** @param {Change} change */
  async #takeBack({ question, id, act }) {
    const before = this.#outbox.drained().then(() => question.answers.get(id ?? "")?.mark ?? null);
    const { answers } = await this.#outbox.send(question, "undo", { act: newId(), undone: act });
    if (!id) return `Undid the edit of the rubric, for ${counted(answers.length, "answer")}.`;
    const others = answers[1] ? ` and ${answers.length - 1} more` : "";
    const [was, now] = [await before, question.answers.get(id)?.mark ?? null].map(markInWords);
    const what = was === now ? `still has ${now}` : `went from ${was} back to ${now}`;
    return `Undone. Answer ${question.numberOf(id)}${others} ${what}.`;
  }

  /** @param {string} act */
  #forget(act) {
    this.#undoable = this.#undoable.filter((change) => change.act !== act);
  }

  // An answer may arrive in the middle of "1.5", and must not get only the ".5".
  #adoptEarlyKeys() {
    const early = this.#drafts.get(COMING)?.form;
    if (!early || !(this.#answer || this.#viewer.view.ended)) return;
    this.#drafts.delete(COMING);
    if (early.plain !== undefined) this.typeMark(early.plain);
    if (early.note) this.write({ note: `${this.form.note}\n${early.note}`.trimStart() });
  }
}
