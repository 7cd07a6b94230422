// A grid of thumbnails that reports the id of the clicked one.
import { getOrCreateInstance } from "./component.js";
import { createElement } from "./dom.js";

const HTML = `<div class="gallery" data-part="grid"></div>`;

export default function renderGallery({ parentElement, data, setTriggerValue }) {
  const grid = getOrCreateInstance(parentElement, HTML, (parts) => parts.grid);
  while (grid.children.length > data.tiles.length) grid.lastChild.remove();
  for (const [index, tile] of data.tiles.entries()) {
    // Reusing the buttons preserves keyboard focus.
    const button =
      grid.children[index] ?? grid.appendChild(createElement("button", {}, createElement("img")));
    Object.assign(button, { title: tile.name, ariaPressed: String(tile.marked) });
    Object.assign(button.firstChild, { src: tile.url, alt: tile.name });
    button.onclick = () => setTriggerValue("clicked", tile.id);
  }
}
