// JSON stays text here, since parsing would round long numbers and reorder keys.

import { membersOf } from "./members.mjs";

/**
 * @param {string} text
 * @returns {string | undefined} Without white space between its tokens; undefined if it is not JSON.
 */
export function compactJson(text) {
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  let inString = false;
  return text.replace(/\\.|"|[ \t\r\n]+/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : "";
  });
}

/**
 * @param {string | undefined} json
 * @param {string} path Such as items.0.id, in which \. is a dot within a name.
 */
export function jsonAt(json, path) {
  const names = [...path.matchAll(/(?:\\.|[^.])+/g)].map(([name]) => name.replace(/\\(.)/g, "$1"));
  return names.reduce((value, name) => membersOf(value ?? "").find(([key]) => JSON.parse(key) === name)?.[1], json);
}

/**
 * Whether JSON holds nothing but nulls, blank strings and empty containers.
 *
 * @param {string | undefined} json
 */
export function isEmptyJson(json) {
  /** @type {(value: unknown) => boolean} */
  const isEmpty = (value) => (typeof value === "object" ? Object.values(value ?? []).every(isEmpty) : typeof value === "string" && !value.trim());
  return isEmpty(JSON.parse(json ?? "null"));
}

/**
 * A value's text, or that of each item of a list.
 *
 * @param {string | undefined} json
 * @returns {string[]}
 */
export function textsOf(json) {
  const items = json?.[0] === "[" ? membersOf(json).map(([, item]) => item) : json ? [json] : [];
  return items.map((item) => (item[0] === '"' || item === "null" ? (JSON.parse(item) ?? "") : item));
}
