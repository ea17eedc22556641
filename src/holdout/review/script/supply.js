// Claims a question's next answers for this page, so that no other TA gets them, and fetches them
// early.

import { newId, post, root } from "./api.js";
import { isWaiting } from "./question.js";

export const AHEAD = 2;
const PAGE = newId();

export const releaseClaims = () =>
  navigator.sendBeacon(`${root}leave`, JSON.stringify({ page: PAGE }));

export class Supply {
  /** @type {string[]} */
  #upcoming = [];
  /** @type {Set<string>} Those that the TA has dealt with. They do not come again by themselves. */
  #passed = new Set();
  /** @type {Map<string, {sheet?: Sheet}>} */
  #sheets = new Map();
  /** @type {Promise<unknown>} */
  #asking = Promise.resolve();
  #open = true;
  #question;
  #latest;

  /**
   * @param {import("./question.js").Question} question
   * @param {string} from The answer after which to begin.
   */
  constructor(question, from) {
    this.#question = question;
    this.#latest = from;
  }

  get next() {
    return this.#upcoming.at(0);
  }

  /** Whether the server may have another answer to give. */
  get mayHaveMore() {
    const { answers, taken } = this.#question;
    return [...answers.values()].some((answer) =>
      isWaiting(answer) && !this.#passed.has(answer.id) && !(answer.id in taken)
    );
  }

  /**
   * Returns the answer's sheet, if that is here.
   * @param {string} id
   */
  take(id) {
    // One that the TA leaves in order to look at another comes next.
    const left = this.#question.answers.get(this.#latest);
    if (left && isWaiting(left) && !this.#passed.has(left.id)) this.#upcoming.unshift(left.id);
    this.#upcoming = [...new Set(this.#upcoming)].filter((each) => each !== id);
    this.#latest = id;
    const sheet = this.#sheets.get(id)?.sheet;
    this.#sheets.delete(id);
    return sheet;
  }

  /** @param {string[]} ids */
  pass(ids) {
    for (const id of ids) {
      this.#passed.add(id);
      this.#sheets.delete(id);
    }
    this.#upcoming = this.#upcoming.filter((id) => !this.#passed.has(id));
  }

  forgetSheets = () => this.#sheets.clear();

  close = () => (this.#open = false);

  /**
   * Also renews the claims. One request is under way at a time.
   * @param {() => {shown?: string, saving: Set<string>, beside: string[], listed: boolean}} place
   */
  topUp(place) {
    const asked = this.#asking.then(async () => {
      if (!this.#open) return;
      const question = this.#question;
      const { shown, saving, beside, listed } = place();
      const keep = [shown ?? [], [...saving], listed ? beside : this.#upcoming].flat();
      const skip = [...question.answers.values()]
        .filter((answer) => this.#passed.has(answer.id) && isWaiting(answer))
        .map(({ id }) => id);
      const more = listed ? 0 : AHEAD + (shown ? 0 : 1) - this.#upcoming.length;
      const after = this.#upcoming.at(-1) ?? this.#latest;
      /** @type {{own: string[], taken: Record<string, string>}} */
      const reply = await post(`${question.path}/claims`, { page: PAGE, keep, skip, after, more });
      const now = place();
      question.taken = reply.taken;
      this.#upcoming = reply.own.filter((id) => id !== now.shown && !this.#passed.has(id));
      this.#prefetch([...this.#upcoming, ...now.beside].filter((id) => !now.saving.has(id)));
    });
    this.#asking = asked.catch(() => {});
    return asked;
  }

  /** @param {string[]} ids */
  #prefetch(ids) {
    for (const id of this.#sheets.keys()) if (!ids.includes(id)) this.#sheets.delete(id);
    for (const id of ids) {
      if (this.#sheets.has(id)) continue;
      /** @type {{sheet?: Sheet}} */
      const place = {};
      this.#sheets.set(id, place);
      this.#question.fetchSheet(id).then((sheet) => (place.sheet = sheet), () => {});
    }
  }
}
