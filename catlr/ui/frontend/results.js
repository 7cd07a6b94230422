// A grid of thumbnails with their verdicts, which reports the id of the clicked image.
import { getOrCreateInstance } from "./component.js";
import { createElement } from "./dom.js";

const HTML = `<div class="results" data-part="grid" role="group" aria-label="Results"></div>`;
const SCROLLING = { behavior: "smooth", block: "nearest" };

export default function renderResults({ parentElement, data, setTriggerValue }) {
  const grid = getOrCreateInstance(parentElement, HTML, (parts) => parts.grid);
  while (grid.children.length > data.tiles.length) grid.lastChild.remove();
  for (const [position, tile] of data.tiles.entries()) {
    // Reusing the buttons preserves keyboard focus.
    const button = grid.children[position] ?? grid.appendChild(createElement("button"));
    button.ariaPressed = String(tile.isSelected);
    button.replaceChildren(
      createElement("img", { src: tile.url, alt: "" }),
      createElement("b", {}, tile.verdict),
      createElement("span", {}, tile.probability),
      createElement("small", {}, tile.name),
    );
    button.onclick = ({ detail: clickCount }) => {
      setTriggerValue("clicked", tile.id);
      // With the keyboard, the focused tile stays in view instead.
      if (clickCount) document.querySelector(".st-key-verdicts h2")?.scrollIntoView(SCROLLING);
    };
  }
}
