// Starts a comment on a line of code. The label quotes the line, so the comment can find it again.

const QUOTED = 60; // Characters, as in pages/feedback/lines.py.

/**
 * The comment with a new label at its end, if this was a click on a line's number.
 * @param {MouseEvent} event
 * @param {string} comment
 */
export function withLineLabel({ target, offsetX, detail }, comment) {
  if (!(target instanceof HTMLElement) || !target.matches(":is(.written, .nearby) .line")) return;
  const code = [...(target.textContent ?? "").trim().replaceAll("`", "'")];
  if (!code.length || detail > 1 || offsetX > parseFloat(getComputedStyle(target).paddingLeft)) {
    return;
  }
  const label = `Line ${target.dataset.line} (\`${code.slice(0, QUOTED).join("").trim()}\`): `;
  return `${comment.trimEnd()}\n\n${label}`.trimStart();
}
