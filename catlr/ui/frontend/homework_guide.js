// The list of functions, and for the selected one its formulas, shapes and latest check.
import { createElement } from "./dom.js";

const LINE_REFERENCE = /\b(Line \d+)(?=:)/;
const MARKS = { passed: "✓", failed: "✗", unwritten: "○" };
const LABELS = { passed: "passes", failed: "has a mistake", unwritten: "is not written yet" };

/** Return a paragraph of `text`, in which each "Line 7:" calls `showLine(7)`. */
export function createMessage(text, className, showLine) {
  const children = String(text)
    .split(LINE_REFERENCE)
    .map((piece, index) => {
      const onclick = () => showLine(Number(piece.slice("Line ".length)));
      return index % 2 ? createElement("button", { className: "line", onclick }, piece) : piece;
    });
  return createElement("p", { className }, ...children);
}

/** `onSelect(name)` is called when the student picks a function. */
export function createGuide(parts, { sections, shapes, unwrittenMistakes }, onSelect, showLine) {
  let selected = sections[0].name;
  let checks = [];
  const buttons = sections.map(({ name }) =>
    createElement("button", {
      onclick() {
        select(name);
        onSelect(name);
      },
    }),
  );
  parts.functions.append(...buttons);
  for (const cells of shapes) {
    const row = parts.shapes.insertRow();
    for (const cell of cells) row.insertCell().textContent = cell;
  }

  const findCheck = (name) => checks.find((check) => check.function === name);

  function getState(name) {
    const check = findCheck(name);
    if (check?.passed) return "passed";
    const isWritten = check?.mistakes.some((mistake) => !unwrittenMistakes.includes(mistake));
    return isWritten ? "failed" : "unwritten";
  }

  function render() {
    sections.forEach(({ name }, index) => {
      const state = getState(name);
      Object.assign(buttons[index], {
        className: state,
        textContent: `${MARKS[state]} ${name}`,
        ariaLabel: checks.length ? `${name} ${LABELS[state]}` : name,
        ariaCurrent: String(name === selected),
      });
    });
    const { title, paragraphs } = sections.find(({ name }) => name === selected);
    const elements = paragraphs.map((text) =>
      text.startsWith(" ")
        ? createElement("p", { className: "formula" }, text.replace(/^ +/gm, ""))
        : createElement("p", {}, text),
    );
    parts.title.textContent = title;
    parts.lesson.replaceChildren(...elements);
    const shown = checks.filter(
      (check) =>
        (check.function === selected && getState(selected) !== "unwritten") ||
        !sections.some(({ name }) => name === check.function),
    );
    parts.result.replaceChildren(
      ...shown.map((check) =>
        createMessage(check.message, check.passed ? "passed" : "failed", showLine),
      ),
    );
  }

  function select(name) {
    if (name === selected || !sections.some((section) => section.name === name)) return;
    selected = name;
    render();
  }

  render();
  return {
    select,
    /** Show `newChecks`, and return a sentence that sums them up. */
    showChecks(newChecks) {
      checks = newChecks;
      render();
      const list = (state) => sections.map(({ name }) => name).filter((n) => getState(n) === state);
      const [passed, failed, unwritten] = Object.keys(MARKS).map(list);
      const count = `${passed.length} of ${sections.length} functions pass.`;
      if (failed.length) return `${count} There is a mistake in ${failed.join(", ")}.`;
      if (checks.every((check) => check.passed)) return `${count} You can train your neuron below.`;
      return unwritten.length ? `${count} Next, write ${unwritten[0]}.` : count;
    },
  };
}
