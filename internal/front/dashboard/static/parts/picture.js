import { h } from "../lib/dom.js";
import { shorten } from "../lib/format.js";

/** @import {Picture, Spot} from "../lib/types.js" */

const windowWidth = 1280;

/**
 * A photograph of a page, with a button over each of its values. Nothing of the page but pixels and plain text gets here.
 * @param {Picture} picture @param {(spot: Spot) => void} choose
 */
export function pictureView({ tiles, spots, texts, width, height }, choose) {
  /** @param {Spot} spot @param {number[]} box @param {number} line */
  function target(spot, [left, top, across, down], line) {
    const label = spot.texts.length ? shorten(texts[spot.texts[0]], 200) : (spot.time ?? "Image");
    const element = h("button", { type: "button", title: label, tabindex: line > 0 && -1, class: spot.image ? "image" : false, click: () => choose(spot) });
    const percent = (/** @type {number} */ part, /** @type {number} */ whole) => `${(100 * part) / whole}%`;
    Object.assign(element.style, { left: percent(left, width), top: percent(top, height), width: percent(across, width), height: percent(down, height) });
    return element;
  }
  const targets = new Map(spots.map((spot) => [spot, spot.boxes.map((box, line) => target(spot, box, line))]));
  const images = tiles.map((tile) => h("img", { src: `data:image/jpeg;base64,${tile.image}`, width, height: tile.height, alt: "" }));
  const picture = h("div", { class: "picture", role: "group", "aria-label": "The page" }, images, [...targets.values()]);
  // A page that was wider than its window scrolls sideways here too.
  picture.style.setProperty("--windows", String(width / windowWidth));
  return {
    element: h("div", { class: "scroller viewport" }, picture),
    /** @param {Map<Spot, string>} names Those of the chosen spots. */
    mark(names) {
      for (const [spot, lines] of targets) {
        for (const line of lines) line.ariaPressed = String(names.has(spot));
        lines[0].dataset.name = names.get(spot) ?? "";
      }
    },
  };
}
