// A question, and the state of each of its answers as the server last gave it.

import { get } from "./api.js";
import { points, tell } from "./dom.js";

/** @param {Answer} answer */
export const markOf = (answer) => answer.mark ?? answer.automatic;

/** @param {Answer} answer */
export const isWaiting = (answer) => markOf(answer) === null || answer.changed || answer.doubted;

export class Question {
  /** @type {Map<string, Answer>} */
  answers = new Map();
  /** @type {Rubric} */
  rubric = { items: [], html: {}, lastEdit: null };
  /** @type {Record<string, string>} Who else has each waiting answer. */
  taken = {};
  outOf = NaN;
  guide = "";
  needsReason = false;
  // Replies can overtake each other, so one that was asked for before a save must not undo it here.
  #saves = 0;
  /** @type {Map<string, number>} */
  #savedAt = new Map();

  /** @param {Summary} summary */
  constructor(summary) {
    this.summary = summary;
    this.path = `questions/${summary.id}`;
  }

  /** @param {string} id */
  numberOf = (id) => [...this.answers.keys()].indexOf(id) + 1;

  /** @param {string[]} ids */
  itemsOf = (ids) => this.rubric.items.filter((item) => ids.includes(item.id));

  /** @param {boolean} named */
  async load(named) {
    const asked = this.#saves;
    /** @type {Saved & {guide: string, needsReason: boolean}} */
    const { answers, outOf, ...rest } = await get(this.path, { names: String(named) });
    this.answers = new Map(answers.map((answer) => {
      const newer = this.#savedSince(answer.id, asked) && this.answers.get(answer.id);
      return [answer.id, { ...(newer || answer), name: answer.name }];
    }));
    this.#learnPoints(outOf);
    Object.assign(this, rest);
  }

  /** @type {(id: string) => Promise<Sheet>} */
  fetchSheet = async (id) => {
    const asked = this.#saves;
    /** @type {Sheet} */
    const sheet = await get(`${this.path}/answers/${id}`);
    if (this.#savedSince(id, asked)) return this.fetchSheet(id);
    this.#learnPoints(sheet.outOf);
    this.#learn(sheet.state);
    return sheet;
  };

  /** @param {Saved} reply */
  learnSaved({ outOf, rubric, answers }) {
    this.#learnPoints(outOf);
    this.rubric = rubric;
    this.#saves++;
    for (const answer of answers) {
      this.#learn(answer);
      this.#savedAt.set(answer.id, this.#saves);
    }
  }

  /**
   * The identical answers that nobody has touched.
   * @param {Answer} answer
   */
  alike({ id, fingerprint, automatic, blank }) {
    return [...this.answers.values()].filter((other) =>
      other.id !== id && fingerprint !== null && other.fingerprint === fingerprint &&
      (other.automatic === automatic || (blank && !this.summary.isTest)) &&
      other.mark === null && !other.note && !other.changed && !other.doubted &&
      !other.staffNote && !other.secondLook &&
      !(other.id in this.taken)
    );
  }

  /** @type {(id: string, asked: number) => boolean} */
  #savedSince = (id, asked) => (this.#savedAt.get(id) ?? 0) > asked;

  /** @param {Answer} answer */
  #learn(answer) {
    this.answers.set(answer.id, { ...this.answers.get(answer.id), ...answer });
  }

  /** @param {number} outOf */
  #learnPoints(outOf) {
    if (!isNaN(this.outOf) && this.outOf !== outOf) {
      tell(`${this.summary.title} is now marked out of ${points(outOf)}.`);
    }
    this.outOf = outOf;
  }
}
