const section = /** @type {HTMLElement} */ (document.querySelector("#students"));
const [search] = section.querySelectorAll("input");
const [count] = section.querySelectorAll("output");
const [body] = section.querySelectorAll("tbody");
const headers = [...section.querySelectorAll("thead th")];
const rows = [...body.rows];
const collator = new Intl.Collator(undefined, { numeric: true });

/** @param {string} text "jose" finds "José". */
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const texts = rows.map((row) => folded(row.textContent));

// Kept in the tab's history, so that Back from a student's page finds the table as it was.
/** @type {{query: string, column: number, sign: number}} */
const view = { query: "", column: 0, sign: 1, ...history.state };

function filter() {
  const words = folded(view.query).split(/[\s,]+/);
  rows.forEach((row, n) => (row.hidden = !words.every((word) => texts[n].includes(word))));
  const shown = rows.filter((row) => !row.hidden).length;
  count.value = view.query && `${shown} of ${rows.length}`;
}

function sort() {
  const header = headers[view.column];
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", view.sign > 0 ? "ascending" : "descending");
  /** @type {(a: string, b: string) => number} */
  const compare = header.matches(".number") ? (a, b) => +a - +b : collator.compare;
  const keyed = rows.map((row) => ({ key: row.cells[view.column].textContent.trim(), row }));
  // Empty cells come last in either direction.
  keyed.sort(({ key: a }, { key: b }) => +!a - +!b || view.sign * compare(a, b));
  body.replaceChildren(...keyed.map(({ row }) => row));
}

const remember = () => history.replaceState(view, "");

search.addEventListener("input", () => {
  view.query = search.value;
  filter();
  remember();
});

headers.forEach((header, column) => {
  header.querySelector("button")?.addEventListener("click", () => {
    view.sign = view.column === column ? -view.sign : 1;
    view.column = column;
    sort();
    remember();
  });
});

// A link to a section starts a new entry in the history.
addEventListener("hashchange", remember);

if (history.state) {
  search.value = view.query;
  filter();
  sort();
}
