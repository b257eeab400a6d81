// Where the user has been, so that the way back leads to a screen as it was left.

/** @type {Map<string, string>} */
const addresses = new Map();

/** The title and the address of the screen before this one. @type {[string, string] | undefined} */
export let previous;

/** @param {string} title @param {string} address */
export function noteLeaving(title, address) {
  addresses.set(address.split("?")[0], address);
  previous = [title, address];
}

/** A screen's address, with the search and the filters that it last had. @param {string} path */
export const asLeft = (path) => addresses.get(path) ?? path;
