// Decides which answer is on the screen. Only a TA's key or click ever replaces it.

import { get } from "./api.js";
import { $, complain, redraw, tell, whileBusy } from "./dom.js";
import { findAnswers, isNamed } from "./filters.js";
import { isWaiting, Question } from "./question.js";
import { AHEAD, Supply } from "./supply.js";

/**
 * Each move makes a new one, so that work which was begun for an earlier one cannot change this.
 * @typedef {object} View
 * @property {string} [id] The answer that is shown or on its way.
 * @property {Sheet} [sheet] That answer, once it is shown.
 * @property {boolean} [ended] There is no next answer.
 * @property {boolean} [outdated] The answer or its mark has changed since `sheet` was fetched.
 * @property {string} [stale] Why its automatic marks are not final.
 */

export class Viewer extends EventTarget {
  /** @type {View} */
  #view = {};
  /** @type {Map<string, string> | null} While the list is open: the start of each answer's text. */
  #list = null;
  /** @type {string[]} The answers that were shown, for the way back. */
  #trail = [];
  #overview;
  #questions;
  #question;
  #supply;
  #outbox;

  /**
   * @param {Overview} overview
   * @param {import("./outbox.js").Outbox} outbox
   */
  constructor(overview, outbox) {
    super();
    this.#overview = overview;
    this.#questions = overview.questions.map((summary) => new Question(summary));
    this.#question = this.#questions[0];
    this.#supply = new Supply(this.#question, "");
    this.#outbox = outbox;
  }

  /** @returns {Readonly<View>} */
  get view() {
    return this.#view;
  }

  get question() {
    return this.#question;
  }

  /** Those that are marked by hand come first. */
  get questions() {
    return this.#questions.toSorted((a, b) => +a.summary.isTest - +b.summary.isTest);
  }

  get overview() {
    return this.#overview;
  }

  get list() {
    return this.#list;
  }

  /** The answers of this question that need a TA, and are not being saved. */
  get waiting() {
    const saving = this.#outbox.answers;
    return [...this.#question.answers.values()].filter((a) => isWaiting(a) && !saving.has(a.id));
  }

  /**
   * Opens at the answer `at`, or else at the first waiting one after `from`.
   * @param {Question} question
   * @param {{at?: string, from?: string, after?: Promise<unknown>}} [where]
   */
  open(question, { at = "", from = "", after } = {}) {
    this.#supply.close();
    this.#supply = new Supply(question, at || from);
    [this.#question, this.#list, this.#trail] = [question, null, []];
    const view = this.#enter({});
    return whileBusy(async () => {
      await after;
      await question.load(isNamed());
      const list = await findAnswers(question);
      if (view !== this.#view) return;
      this.#list = list;
      if (question.answers.has(at)) return this.show(at);
      if (!list) await this.#topUp();
      if (view !== this.#view) return;
      const [first] = list?.keys() ?? (this.waiting.length ? [] : question.answers.keys());
      await this.#showOrEnd(this.#supply.next ?? first);
    });
  }

  /** @param {1 | -1} direction */
  stepQuestion(direction) {
    const { questions } = this;
    const next = questions[questions.indexOf(this.#question) + direction];
    complain("");
    tell(next ? "" : `This is the ${direction > 0 ? "last" : "first"} question.`);
    if (next) this.open(next);
  }

  /** @param {string} id */
  show(id) {
    const [question, early] = [this.#question, this.#supply.take(id)];
    const view = this.#enter({ id, sheet: early });
    if (this.#trail.at(-1) !== id) this.#trail.push(id);
    history.replaceState(null, "", `#${question.summary.id}/${id}`);
    $("paper").scrollTop = 0;
    return whileBusy(async () => {
      const supplied = this.#topUp();
      if (!early) {
        if (this.#outbox.answers.has(id)) await this.#outbox.drained();
        view.sheet = await question.fetchSheet(id);
        if (view === this.#view) this.#announce();
      }
      await Promise.all([supplied, early && this.#checkVersion(view)]);
      this.#checkStale(view).catch(() => {});
    });
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const { id, ended } = this.#view;
    if (!id && !ended) return;
    complain("");
    if (ended && direction > 0 && this.#trail.length) return;
    if (id && direction < 0) this.#trail.pop();
    const before = this.#trail.at(-1);
    if (before && direction < 0) return this.show(before);
    const [next] = this.#neighbours(direction);
    if (id && direction > 0) this.#supply.pass([id]);
    if (next || direction > 0) this.#showOrEnd(next);
    else {
      if (id) this.#trail.push(id);
      tell("There is no earlier answer.");
    }
  }

  /**
   * After Enter. A correction stays in its list, and otherwise the next waiting answer comes.
   * @param {string[]} done
   * @param {boolean} wasWaiting
   */
  moveOn(done, wasWaiting) {
    const supply = this.#supply;
    supply.pass(done);
    if (this.#list) return this.#showOrEnd(this.#neighbours(1)[0]);
    if (supply.next) return this.show(supply.next);
    if (!supply.mayHaveMore) return this.#showOrEnd(wasWaiting ? "" : this.#neighbours(1)[0]);
    const view = this.#enter({});
    return whileBusy(async () => {
      await this.#topUp();
      if (view === this.#view) await this.#showOrEnd(supply.next);
    });
  }

  /** After an edit of the rubric, which may have changed any answer's mark. */
  showAnew() {
    this.#supply.forgetSheets();
    if (this.#view.id) return this.show(this.#view.id);
  }

  /** Brings all up to date but the answer on the screen, which stays as the TA read it. */
  async refresh() {
    this.#overview = await get("questions");
    this.#questions = this.#overview.questions.map((summary) => {
      const known = this.#questions.find((each) => each.summary.id === summary.id);
      return Object.assign(known ?? new Question(summary), { summary });
    });
    await this.#question.load(isNamed());
    await Promise.all([this.#topUp(), this.#checkVersion(this.#view)]);
    await this.#checkStale(this.#view);
    redraw();
  }

  /** @param {View} view */
  #enter(view) {
    this.#view = view;
    this.#announce();
    return view;
  }

  #announce() {
    this.dispatchEvent(new Event("view"));
    redraw();
  }

  /** @param {string} [id] */
  #showOrEnd(id) {
    if (id) return this.show(id);
    this.#enter({ ended: true });
    return whileBusy(() => this.#outbox.drained().then(() => this.refresh()));
  }

  /**
   * The answers after this one or before it. Other TAs' are left out, unless all the rest are theirs.
   * @param {1 | -1} direction
   */
  #neighbours(direction) {
    const { answers, taken } = this.#question;
    const ids = [...(this.#list ?? answers).keys()];
    if (direction < 0) ids.reverse();
    const rest = ids.slice(ids.indexOf(this.#view.id ?? "") + 1);
    const free = rest.filter((id) => !(id in taken));
    return free.length && !this.#list && this.#supply.next ? free : rest;
  }

  #topUp() {
    return this.#supply.topUp(() => ({
      shown: this.#view.id,
      saving: this.#outbox.answers,
      beside: this.#view.id ? this.#neighbours(1).slice(0, this.#list ? AHEAD : 1) : [],
      listed: !!this.#list,
    }));
  }

  /** @param {View} view */
  async #checkVersion(view) {
    if (!view.sheet || view !== this.#view) return;
    const { state } = await this.#question.fetchSheet(view.sheet.state.id);
    view.outdated = state.version !== view.sheet.state.version;
  }

  /** @param {View} view */
  async #checkStale(view) {
    if (!view.sheet || view !== this.#view) return;
    view.stale = (await get(`${this.#question.path}/answers/${view.id}/stale`)).stale;
    if (view.stale) redraw();
  }
}
