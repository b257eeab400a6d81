/**
 * The members of a compact object by quoted name, or the items of an array by quoted index.
 *
 * @param {string} json
 * @returns {[string, string][]}
 */
export function membersOf(json) {
  /** @type {[string, string][]} */
  const members = [];
  let [depth, start, key, inString] = [0, 1, "", false];
  for (const { 0: token, index } of /^[{[]/.test(json) ? json.matchAll(/\\.|["{}[\],:]/g) : []) {
    if (token === '"') inString = !inString;
    if (inString || token === '"') continue;
    if (depth === 1 && ":,}]".includes(token)) {
      if (token === ":") key = json.slice(start, index);
      else if (index > start) members.push([key || `"${members.length}"`, json.slice(start, index)]);
      start = index + 1;
    }
    depth += "{[".includes(token) ? 1 : "}]".includes(token) ? -1 : 0;
  }
  return members;
}
