// Small helpers for the page's elements and words.

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ ($(id));

/** @param {string} id */
export const menu = (id) => /** @type {HTMLSelectElement} */ ($(id));

/** @param {string} id */
export const dialog = (id) => /** @type {HTMLDialogElement} */ ($(id));

/** @type {(tag: string, properties?: object, ...children: (Node | string)[]) => HTMLElement} */
export const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

/**
 * A double click counts once. The focus goes back, so that Enter goes on meaning the answer.
 * @param {() => unknown} action
 * @returns {(event: MouseEvent) => void}
 */
export const clicked = (action) => (event) => {
  focusPaper();
  if (event.detail < 2) action();
};

/** @type {(action: () => unknown, properties: object, ...children: (Node | string)[]) => Node} */
export const button = (action, properties, ...children) =>
  element("button", { type: "button", onclick: clicked(action), ...properties }, ...children);

const drawn = new WeakMap();

/**
 * For what is drawn again and again: rebuilding it would lose the scrolling, or a click.
 * @param {HTMLElement} target
 * @param {unknown} facts
 * @param {() => (Node | string)[]} children
 */
export function fill(target, facts, children) {
  const stamp = JSON.stringify(facts);
  if (drawn.get(target) === stamp) return;
  drawn.set(target, stamp);
  target.replaceChildren(...children());
}

/**
 * The HTML is made safe by the server, and is inert under the page's policy.
 * @param {HTMLElement} target
 * @param {string} html
 */
export function setHtml(target, html) {
  if (drawn.get(target) !== html) target.innerHTML = html;
  drawn.set(target, html);
}

/**
 * Plain text, in which `backticks` mark code.
 * @param {string} text
 */
export const worded = (text) =>
  text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? element("code", {}, part) : part));

/** @type {(id: string, text: string) => void} */
export const say = (id, text) => {
  fill($(id), text, () => worded(text));
  $(id).hidden = !text;
};

/** @param {number} number */
export const points = (number) => String(Math.round(number * 1000) / 1000);

/** @param {number | null} mark */
export const markInWords = (mark) => (mark === null ? "no mark" : points(mark));

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Item} item */
export const signed = (item) => `${item.deducts ? "−" : "+"}${points(item.points)}`;

/** @param {string} text */
export const tell = (text) => say("status", text);

/** @param {string} text */
export const complain = (text) => say("problem", text);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

export const focusPaper = () => $("paper").focus({ preventScroll: true });

export const redraw = () => void dispatchEvent(new Event("redraw"));

let underWay = 0;

/**
 * Marks the page as busy until `work` ends, and shows why if it fails.
 * @param {() => Promise<unknown>} work
 */
export async function whileBusy(work) {
  underWay++;
  $("paper").ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    complain(messageOf(error));
  }
  redraw();
  $("paper").ariaBusy = String(--underWay > 0);
}
