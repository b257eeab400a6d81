import { fill, h } from "../lib/dom.js";
import { shorten } from "../lib/format.js";
import { input, select } from "./form.js";
import { button, notice, row, switcher } from "./ui.js";

/** @import {Picture, Spot} from "../lib/types.js" */

/**
 * A field of the data.
 * @typedef {object} Pick
 * @property {HTMLInputElement} name
 * @property {HTMLSelectElement} reading One of text, number, date, link, image and time, or the place of a longer text among the spot's.
 * @property {HTMLInputElement} isMany
 */
/** @typedef {Map<Pick, {spot: Spot, value: HTMLInputElement}>} Example What was clicked for each field in one row, or in the record. */

/** Enter would send the form, and so save it. @param {KeyboardEvent} event */
const keydown = (event) => event.key === "Enter" && event.preventDefault();

/**
 * The values that the user has clicked, as fields to name and adjust.
 * @param {Picture} picture @param {() => void} onChange
 */
export function picksPanel({ texts, spots }, onChange) {
  /** @type {Pick[]} */
  let picks = [];
  /** @type {Example[]} */
  let examples = [new Map()];
  /** What the next clicks are for. With none, a click makes a new field. @type {{pick: Pick, example: Example}[]} */
  let awaited = [];
  let isList = true;
  const body = h("div", { class: "stack vanishing", input: onChange });
  const prompt = h("div", { role: "status", class: "stack" });
  const more = h("div", { class: "stack vanishing" });

  /** @param {Spot} spot @param {string} reading */
  const valueOf = (spot, reading) =>
    (reading === "link" || reading === "image" || reading === "time" ? spot[reading] : texts[spot.texts[Number(reading) || 0]]) ?? "";
  /** @param {Example} example */
  const firstOf = (example) => [...example.values()].at(0);
  /** @param {Example} example */
  const rowName = (example) => (example.size ? `the row of “${shorten(firstOf(example)?.value.value ?? "", 40)}”` : "another row");

  /** @param {Spot} spot @param {Example} example */
  function newPick(spot, example) {
    const text = valueOf(spot, "text");
    const readings = /** @type {[string, string][]} */ (
      [
        text && ["text", "Text"],
        /\d/.test(text) && ["number", "Number"],
        /\d/.test(text) && ["date", "Date"],
        spot.time && ["time", "Timestamp"],
        spot.image && ["image", "Image URL"],
        spot.link && ["link", "Link URL"],
        ...spot.texts.slice(1).map((wider, index) => [String(index + 1), `All of “${shorten(texts[wider], 40)}”`]),
      ].filter(Boolean)
    );
    const isPrice = /^(?:\p{Sc} ?\d[\d.,' ]*|\d[\d.,' ]*\p{Sc})$/u.test(text);
    // A second click on a link asks for its address.
    const reading = spot.link && picks.some((pick) => example.get(pick)?.spot === spot) ? "link" : isPrice ? "number" : readings[0][0];
    const stem = { link: "url", image: "image", time: "time", number: "price" }[reading] ?? "field";
    let name = stem;
    for (let n = 2; picks.some((pick) => pick.name.value === name); n++) name = stem + n;
    /** @type {Pick} */
    const pick = {
      name: input({ required: true, value: name, "aria-label": "Field name", keydown }),
      reading: select(readings, { "aria-label": "Take as" }, reading),
      isMany: input({ type: "checkbox" }),
    };
    pick.reading.addEventListener("input", () => {
      for (const clicked of examples.flatMap((each) => each.get(pick) ?? [])) clicked.value.value = valueOf(clicked.spot, pick.reading.value);
    });
    picks.push(pick);
    awaited = examples.filter((other) => other !== example).map((other) => ({ pick, example: other }));
    return { pick, example };
  }

  /** @param {Spot} spot */
  function choose(spot) {
    const wanted = awaited.shift();
    const { pick, example } = wanted ?? newPick(spot, examples[examples.length - 1]);
    example.set(pick, { spot, value: input({ value: valueOf(spot, pick.reading.value), "aria-label": "Example", keydown }) });
    draw();
    if (wanted) return;
    pick.name.focus({ preventScroll: true });
    pick.name.select();
  }

  /** @param {() => unknown} change */
  const drawing = (change) => () => {
    change();
    draw();
  };
  /** @param {Pick} pick */
  const pickView = (pick) =>
    h(
      "div",
      { class: "pick", role: "group", "aria-label": "Field" },
      pick.name,
      pick.reading,
      button(
        "×",
        drawing(() => examples.forEach((each) => each.delete(pick))),
        { class: "plain", "aria-label": "Remove the field", title: "Remove the field" },
      ),
      h(
        "div",
        { class: "examples" },
        examples.map((each) => each.get(pick)?.value),
      ),
      h("label", { class: "row", title: "Take the others like it too, such as all of a row's tags" }, pick.isMany, "Many"),
    );

  function addRow() {
    const example = new Map();
    examples.push(example);
    awaited = picks.map((pick) => ({ pick, example }));
  }
  function promptView() {
    if (picks.length === 0) return notice("info", "", `Click each value that you want${isList ? ", all in one row of the list" : ""}.`);
    if (awaited.length) {
      const [{ pick, example }] = awaited;
      return notice(
        "info",
        "",
        `Click “${pick.name.value}” in ${rowName(example)}.`,
        button(
          "That row has none",
          drawing(() => awaited.shift()),
          { class: "plain" },
        ),
      );
    }
    return notice("info", "", `Click more values${isList ? ` in ${rowName(examples[examples.length - 1])}` : ""}, or save.`);
  }
  const moreView = () => [
    h("small", {}, "Shorten an example to take only that part of its text.", isList && " If rows are wrong or missing, add one of them."),
    isList &&
      row(
        button("Add another row", drawing(addRow)),
        examples.length > 1 &&
          button(
            "Remove the last row",
            drawing(() => examples.pop()),
          ),
      ),
  ];
  function draw() {
    picks = picks.filter((pick) => examples.some((each) => each.has(pick)));
    awaited = awaited.filter(({ pick, example }) => picks.includes(pick) && examples.includes(example));
    examples = examples.filter((each) => each.size > 0 || awaited.some(({ example }) => example === each));
    if (examples.length === 0) examples.push(new Map());
    fill(body, picks.map(pickView));
    fill(prompt, promptView());
    fill(more, picks.length > 0 && awaited.length === 0 && moreView());
    onChange();
  }

  const kind = switcher("The page has", [
    ["A list of rows", drawing(() => (isList = true))],
    ["One record", drawing(() => ([isList, examples] = [false, examples.slice(0, 1)]))],
  ]);
  fill(prompt, promptView());
  return {
    elements: [row(kind), prompt, body, more],
    choose,
    isEmpty: () => picks.length === 0,
    isAwaiting: () => awaited.length > 0,
    /** The name of each spot that was clicked. */
    names() {
      const clicks = examples.flatMap((each) => [...each].map(([pick, { spot }]) => ({ spot, name: pick.name.value })));
      return new Map([...Map.groupBy(clicks, ({ spot }) => spot)].map(([spot, same]) => [spot, same.map(({ name }) => name).join(", ")]));
    },
    /** The body of a preview, with the rows in the page's order. */
    read() {
      const place = (/** @type {Example} */ example) => spots.findIndex((spot) => spot === firstOf(example)?.spot);
      const rows = examples.toSorted((a, b) => place(a) - place(b));
      const fields = picks.map((pick) => ({
        name: pick.name.value.trim(),
        type: ["number", "date"].find((type) => type === pick.reading.value),
        many: pick.isMany.checked,
        values: rows.map((each) => ({ text: each.get(pick)?.value.value, element: each.get(pick)?.spot.element })),
      }));
      return { list: isList, fields };
    },
  };
}
