// Sends changes in order while the TA goes on.

import { post } from "./api.js";

export class Outbox {
  /** @type {string[][]} The answers of each change that the server has not acknowledged. */
  #waiting = [];
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  get size() {
    return this.#waiting.length;
  }

  get answers() {
    return new Set(this.#waiting.flat());
  }

  drained = () => this.#last;

  /**
   * @param {import("./question.js").Question} question
   * @param {string} step
   * @param {object} body
   * @param {string[]} [answers]
   * @returns {Promise<Saved>}
   */
  send(question, step, body, answers = []) {
    this.#waiting.push(answers);
    const sent = this.#last.then(async () => {
      try {
        const reply = await post(`${question.path}/${step}`, body);
        question.learnSaved(reply);
        return reply;
      } finally {
        this.#waiting.shift();
      }
    });
    this.#last = sent.catch(() => {});
    return sent;
  }
}
