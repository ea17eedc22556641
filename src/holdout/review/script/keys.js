// Which key does what. A key that types a character only ever types it, into the mark or the comment.

import { $, field, focusPaper } from "./dom.js";

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {import("./marking.js").Marking} marking
 * @param {import("./finder.js").Finder} finder
 */
export function listenToKeys(viewer, marking, finder) {
  /** @type {(event: KeyboardEvent, target: Element) => (() => unknown) | undefined} */
  const commandOf = ({ key, code, shiftKey, ctrlKey, altKey, metaKey }, target) => {
    const inText = target.matches("textarea, input:not([type=checkbox], #mark)");
    const onPaper = target.matches("#paper, body");
    if (key === "Escape") return onPaper && viewer.list ? finder.close : focusPaper;
    if (key === "Enter" && target.matches("#finder input")) return focusPaper;
    if (key === "Enter" && !shiftKey && !target.matches("a, button, summary, select")) {
      return () => (focusPaper(), marking.submit());
    }
    if (altKey && !ctrlKey) {
      // On a Mac, Option and a digit type a character, which a comment may need.
      const digit = inText ? key : code.replace("Digit", "");
      const item = viewer.question.rubric.items.find((each) => each.key === digit);
      if (item) return () => (inText || focusPaper(), marking.toggleItem(item.id));
      if (key === "ArrowDown") return () => (focusPaper(), viewer.stepQuestion(1));
      if (key === "ArrowUp") return () => (focusPaper(), viewer.stepQuestion(-1));
    } else if ((ctrlKey || metaKey) && !altKey) { // Both together are AltGr.
      if (key === "/") return finder.open;
      if (key === "g") return () => marking.toggleGroup();
      if (key === "z" && !inText) {
        return () => (focusPaper(), marking.hasDraft ? marking.discard() : marking.undo());
      }
    } else if (onPaper && !shiftKey) {
      if (key === "ArrowRight") return () => viewer.step(1);
      if (key === "ArrowLeft") return () => viewer.step(-1);
    }
  };

  /**
   * Moves the focus, and the browser then types the character there.
   * @type {(event: KeyboardEvent, target: Element) => void}
   */
  const chooseField = (event, target) => {
    const { key } = event;
    if (event.metaKey || (event.ctrlKey && !event.altKey)) return;
    if (target.matches("#mark")) {
      if (key === " ") event.preventDefault();
      if (/^(\p{L}| |Dead|Process)$/u.test(key)) startComment();
    } else if (!target.matches("textarea, input:not([type=checkbox])")) {
      if (/^([\d.,]|Backspace|Delete)$/.test(key)) field("mark").focus();
      else if (/^(\S|Dead|Process)$/u.test(key)) startComment();
    }
  };

  const startComment = () => {
    const { note } = marking.form;
    if (/\S$/.test(note)) marking.write({ note: `${note} ` });
    $("comment").focus();
    field("comment").setSelectionRange(note.length + 1, note.length + 1);
  };

  addEventListener("keydown", (event) => {
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    const target = /** @type {Element} */ (event.target);
    const command = commandOf(event, target);
    if (!command) return chooseField(event, target);
    event.preventDefault();
    if (!event.repeat) command();
  });
}
