// Small helpers for the page's elements and words.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (onclick, properties, ...children) =>
  element("button", { type: "button", onclick, ...properties }, ...children);

// For what is drawn again and again: rebuilding it would lose the scrolling, or a click.
const drawn = new WeakMap();
export function unlessSame(target, facts, draw) {
  const stamp = typeof facts === "string" ? facts : JSON.stringify(facts);
  if (drawn.get(target) === stamp) return;
  drawn.set(target, stamp);
  draw(target);
}

// The HTML is made safe by the server, and is inert under the page's policy.
export const setHtml = (target, html) => unlessSame(target, html, () => (target.innerHTML = html));

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export const points = (number) => String(Math.round(number * 1000) / 1000);
export const markInWords = (mark) => (mark === null ? "no mark" : points(mark));
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const signed = (item) => `${item.deducts ? "−" : "+"}${points(item.points)}`;

export const tell = (text) => ($("status").textContent = text);
export const complain = (text) => Object.assign($("problem"), { textContent: text, hidden: !text });
export const report = (error) => complain(error.message);
export const focusPaper = () => $("paper").focus({ preventScroll: true });
