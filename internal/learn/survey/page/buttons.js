/* global createAccessibility */

/**
 * Finds a page's buttons, and tells by their labels what they offer.
 *
 * @param {Snapshot} page
 * @param {(box: Box) => boolean} isShown
 */
function createButtons(page, isShown) {
  const BUTTONS = "button, input:is([type=submit], [type=image], [type=button]), [role=button]";
  /** @type {Record<string, string>} What an icon of each name says. */
  const ICONS = { plus: "New", add: "New", check: "Save", save: "Save", edit: "Edit", pencil: "Edit", search: "Search" };
  const OPENS = /^\P{L}*(new|create|add|compose|edit|rename|search)( (?!to\b)\p{L}+){0,3}$/iu;
  /** The surest come first. */
  const SAVES = [/^\P{L}*save\b(?! as\b)/iu, /^\P{L}*(create|submit|update|send|post|comment|reply)\b/iu, /^\P{L}*(add|ok|confirm|done|rename)\P{L}*$/iu];
  const ACTS = new RegExp(
    String.raw`^\P{L}*(un-?|re-?|de)?(star|favou?rite|like|pin|mark|close|open|resolve|complete|finish|publish|archive|restore|approve|reject|accept|` +
      String.raw`lock|watch|follow|subscribe|enable|disable|activate|assign|start|stop|pause|resume|bookmark)( \p{L}+){0,3}\P{L}*$`,
    "iu",
  );
  const { name } = createAccessibility();

  /** @type {(box: Box) => string} An icon stands in for a missing word. */
  function labelOf({ element }) {
    const text = name(element)
      .replace(/\p{Co}/gu, "")
      .trim();
    const marks = [...element.querySelectorAll("i, svg, use, [class*=icon], [data-icon]")]
      .slice(0, 3)
      .flatMap((icon) => ["class", "data-icon", "href"].flatMap((attribute) => icon.getAttribute(attribute)?.split(/[^a-z_]+/) ?? []));
    const icon = ICONS[[text, ...marks].find((word) => Object.hasOwn(ICONS, word)) ?? ""];
    if (icon && (Object.hasOwn(ICONS, text) || !/\p{L}/u.test(text))) return icon;
    return icon === "New" && !OPENS.test(text) ? `New ${text}` : text;
  }

  const all = page.tagged(/^(button|input|a|div|span)$/).filter((box) => box.element.matches(BUTTONS) && isShown(box));
  const labels = new Map(all.slice(0, 600).map((box) => [box, labelOf(box)]));
  /** @type {(box: Box) => string} */
  const label = (box) => labels.get(box) ?? labelOf(box);
  /** @type {(pattern: RegExp) => Box[]} A label that recurs is that of each row's button. */
  const saying = (pattern) =>
    [...labels]
      .filter(([, text]) => pattern.test(text))
      .flatMap(([box, text], _, found) => (found.filter(([, other]) => other === text).length > 2 ? [] : box));

  return {
    all,
    label,
    /** @type {(box: Box) => boolean} */
    signsIn: (box) => /^((log|sign) ?in|submit|continue)$/i.test(label(box)),
    /** The texts of the entries of a menu that scripts follow, where the page has hardly any links. */
    entries: () =>
      page.query("a[href]:not([href^=http], [href='#'])").length > 3
        ? []
        : page.boxes
            .filter((box) => box.boilerplate && box.ownText > 2 && box.ownText === box.text && box.text < 30 && isShown(box))
            .filter((box) => getComputedStyle(box.element).cursor === "pointer" && !box.element.closest("a[href], label, form"))
            .map(page.text)
            .filter((text) => ![OPENS, ACTS, ...SAVES].some((pattern) => pattern.test(text))),
    openers: () => saying(OPENS).filter((box) => !box.element.closest("form, a[href], tr") && !box.element.matches(":disabled")),
    actions: () => saying(ACTS).filter((box) => !box.element.closest("tr, dialog, [role=dialog]") && !/^\W*(close|open)\W*$|menu|bar|panel/i.test(label(box))),

    /** @type {(form: Box, within: Box) => Box | undefined} The nearest of those that most surely save a form, though it may stand in a toolbar. */
    saverOf(form, within) {
      const distance = (/** @type {Box} */ box) => Math.max(0, form.index - box.index, box.index - form.end);
      const isFree = (/** @type {Box} */ box) => within.element.contains(box.element) && [null, form.element].includes(box.element.closest("form"));
      // Elsewhere "Add image" adds to the form, and does not send it.
      const patterns = form.tag === "form" || within.parent ? [...SAVES, /^\P{L}*add\b/iu] : SAVES;
      return patterns.flatMap((pattern) =>
        saying(pattern)
          .filter(isFree)
          .sort((a, b) => distance(a) - distance(b)),
      )[0];
    },
  };
}
