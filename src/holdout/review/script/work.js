// The page of a student's whole work, where each mark can be changed with a reason.

import { newId, post } from "./api.js";
import { $, messageOf, say } from "./dom.js";
import { withLineLabel } from "./lines.js";

/**
 * Only these parts, so that what is typed under other questions stays.
 * @param {string[]} ids
 */
async function reload(...ids) {
  const html = await (await fetch(location.href)).text();
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const id of ids) $(id).replaceWith(page.getElementById(id) ?? $(id));
}

addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const { question, answer = "", version, outOf, repairs } = form.dataset;
  const typed = Object.fromEntries(new FormData(form));
  const body = { ...typed, act: newId(), action: "regraded", seen: { [answer]: version }, outOf };
  form.inert = true;
  const refusal = await post(`questions/${question}/marks`, {
    ...body,
    repairs: repairs?.match(/\w+/g) ?? [],
  }).then(() => "", messageOf);
  await reload("summary", `of-${question}`).catch(() => {});
  form.inert = false;
  for (const [name, value] of Object.entries(refusal ? typed : {})) {
    Object.assign($(`of-${question}`).querySelector(`[name=${name}]`) ?? {}, { value });
  }
  say(`told-${question}`, refusal ? `Not saved. ${refusal}` : "Saved.");
  $(`told-${question}`).className = `notice ${refusal ? "bad" : "good"}`;
});

addEventListener("click", (event) => {
  const reason = /** @type {Element} */ (event.target).closest(".question")?.querySelector(
    "textarea",
  );
  const labelled = reason && withLineLabel(event, reason.value);
  if (!labelled) return;
  reason.value = labelled;
  reason.focus();
});

addEventListener("beforeunload", (event) => {
  if ([...document.querySelectorAll("textarea")].some(({ value }) => value)) event.preventDefault();
});
