/** The months' names, long and short, in English and in the user's language. */
const months = new Map([
  ["sept", 9],
  ...["en", undefined].flatMap((locale) =>
    /** @type {const} */ (["long", "short"]).flatMap((month) => {
      const { format } = new Intl.DateTimeFormat(locale, { month });
      return Array.from({ length: 12 }, (_, index) => /** @type {const} */ ([format(new Date(2000, index)).toLowerCase().replace(".", ""), index + 1]));
    }),
  ),
]);

/** Perhaps a weekday, then a day and a month in either order, a year and the rest. */
const date = /^(?:\p{L}+\.?,? )??(\d\d?|\p{L}+)(?:st|nd|rd|th)?([ ./-]+)(\d\d?|\p{L}+)(?:st|nd|rd|th)?[ .,/-]+(\d{4})(?!\d)(.*)$/su;

const clock = /\b(1[0-2]|0?[1-9])((?::[0-5]\d){0,2})\s?([ap])\.?m\b\.?/i;

/** Rewrites a time of day with am or pm for the 24-hour clock. @param {unknown} value */
export const with24Hours = (value) =>
  typeof value === "string" ? value.replace(clock, (_, hour, rest, half) => `${(hour % 12) + (/p/i.test(half) ? 12 : 0)}${rest || ":00"}`) : value;

/**
 * Rewrites a column of dates so that the year comes first. Any other column is returned as it is.
 * @param {unknown[]} values
 */
export function asISODates(values) {
  const found = values.map((value) => (typeof value === "string" ? date.exec(value.trim().toLowerCase()) : null));
  // 04/03/2026 is read by the dates that can be read in only one way, and else as the user's language has it.
  const usual = new Intl.DateTimeFormat().formatToParts()[0].type === "month";
  const isMonthFirst = found.some((parts) => Number(parts?.[3]) > 12) || (usual && !found.some((parts) => Number(parts?.[1]) > 12));
  const dates = found.map((parts) => {
    if (!parts) return undefined;
    const [, first, mark, second, year, rest] = parts;
    const [month, day] = months.has(first) || (!months.has(second) && isMonthFirst && !mark.includes(".")) ? [first, second] : [second, first];
    const number = months.get(month) ?? Number(month);
    return number <= 12 && Number(day) <= 31 ? `${year}-${number}-${day}${rest}` : undefined;
  });
  const isOfDates = 2 * dates.filter(Boolean).length > values.filter(Boolean).length;
  return isOfDates ? values.map((value, index) => dates[index] ?? value) : values;
}
