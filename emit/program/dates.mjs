import { Failure } from "./failure.mjs";
import { shared } from "./generated.mjs";

/** @type {Record<string, string>} The normal form of each format that is about time. */
const DATE_EXAMPLES = { date: "2026-03-04", time: "14:30:00Z", "date-time": "2026-03-04T14:30:00Z" };
const [UNREADABLE, IMPOSSIBLE] = ["cannot be read as one", "does not exist"];

/**
 * The format of DATE_EXAMPLES that a schema asks for, if any. One whose choices or pattern ask for another spelling has none.
 *
 * @param {any} schema
 * @returns {string | undefined}
 */
export function dateFormat(schema) {
  const branches = [schema.anyOf ?? [], schema.oneOf ?? [], schema.allOf ?? []].flat().filter(({ type }) => type !== "null");
  if (!schema.format && branches.length === 1) return dateFormat(branches[0]);
  if (Object.hasOwn(DATE_EXAMPLES, schema.format) && !schema.enum && new RegExp(schema.pattern ?? "").test(DATE_EXAMPLES[schema.format])) return schema.format;
}

/**
 * Gives a date or a time its normal form. It guesses neither an order, a century nor a zone.
 *
 * @param {string} format
 * @param {string} given
 * @param {string} path
 */
export function normalDate(format, given, path) {
  /** @type {(cause: string) => never} */
  const refuse = (cause) => {
    throw new Failure("invalid_input", `${path} must be a ${format}, and the value given ${cause}. Write it like ${DATE_EXAMPLES[format]}.`);
  };
  let text = given
    .trim()
    .replace(/\s+/g, " ")
    .toLowerCase()
    .replace(/^((?:19|20)\d\d)(\d\d)(\d\d)$/, "$1-$2-$3");
  if (text && !Number.isNaN(Number(text))) refuse("is a bare number, perhaps a spreadsheet's serial number or a timestamp");
  const match = new RegExp(shared.clockPattern).exec(text);
  // A number alone, such as a year, is no time.
  const clock = match && (match[2] || match[5]) ? normalClock(match, refuse) : "";
  if (clock) text = text.slice(0, match?.index);
  if (format === "time") return clock && !text ? clock : refuse(UNREADABLE);
  const day = normalDay(text, refuse);
  if (format === "date-time") return clock ? `${day}T${clock}` : refuse("has no time of day");
  // Spreadsheets add midnight to a date.
  return /^[0:.Z]*$/.test(clock) ? day : refuse("also has a time of day or a zone");
}

/** @param {number | string} number */
const twoDigits = (number) => String(Number(number)).padStart(2, "0");

/**
 * @param {string} text
 * @param {(cause: string) => never} refuse
 */
function normalDay(text, refuse) {
  const MONTHS = "january february march april may june july august september october november december".split(" ");
  let [, month, day, year] = new RegExp(shared.dayPattern).exec(text) ?? refuse(UNREADABLE);
  const [first, second] = [Number(month), Number(day)];
  if (/^\d{4}$/.test(month)) [year, month, day] = [month, day, year];
  else if (year.length !== 4) refuse("has no year of four digits");
  else if (Number.isNaN(second) || first > 12) [month, day] = [day, month];
  else if (first > 0 && second > 0 && second <= 12 && first !== second) refuse("could have either the day or the month first");
  const normal = `${year}-${twoDigits(MONTHS.findIndex((name) => month.length >= 3 && name.startsWith(month)) + 1 || month)}-${twoDigits(day)}`;
  if (normal.includes("NaN")) refuse(UNREADABLE);
  return new Date(`${normal}T00:00:00Z`).toJSON()?.startsWith(normal) ? normal : refuse(IMPOSSIBLE);
}

/**
 * Adds seconds only beside a zone, where RFC 3339 wants them. A form's field may refuse them.
 *
 * @param {RegExpExecArray} match
 * @param {(cause: string) => never} refuse
 */
function normalClock([, hours, minute = "00", seconds, fraction = "", half, named], refuse) {
  const [, zoneHour, zoneMinute = "00"] = /([+-]\d\d):?(\d\d)?/.exec(named) ?? [];
  const [hour, second] = [Number(hours), seconds ?? (named && "00")];
  if (hour > 23 || minute > "59" || second > "59" || (half && (hour < 1 || hour > 12)) || zoneHour?.slice(1) > "23" || zoneMinute > "59") refuse(IMPOSSIBLE);
  const zone = zoneHour ? `${zoneHour}:${zoneMinute}` : named ? "Z" : "";
  return [twoDigits(half ? (hour % 12) + 12 * "ap".indexOf(half) : hour), minute, second].filter(Boolean).join(":") + fraction.replace(",", ".") + zone;
}
