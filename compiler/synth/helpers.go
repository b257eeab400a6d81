package synth

import (
	"slices"
	"strings"
)

// helper is a function that a script declares if it uses it. The steps that call one do the same in Go.
type helper struct {
	code  string
	needs []*helper
}

var (
	blockPattern = strings.Replace(block, "h1|h2|h3|h4|h5|h6", "h[1-6]", 1)

	tidyHelper = &helper{code: `const tidy = (text) => text?.replace(/\s+/g, ' ').trim() || null;`}

	flowHelper = &helper{code: `// The text of a node, with a line for each block.
const flow = (node, gap = '', omit) => {
  if (node?.nodeType === 3) return node.textContent.replaceAll('\n', ' ');
  if (node?.nodeType !== 1 || /^(` + mute + `)$/.test(node.localName) || omit?.includes(node)) return '';
  const edge = /^(` + blockPattern + `)$/.test(node.localName) ? '\n' : gap;
  return edge + (node.firstElementChild ? [...node.childNodes].map((child) => flow(child, gap, omit)).join('') : node.textContent.replaceAll('\n', ' ')) + edge;
};`}

	textHelper    = &helper{`const text = (element) => tidy(flow(element));`, []*helper{tidyHelper, flowHelper}}
	withoutHelper = &helper{`const textWithout = (element, css) => tidy(flow(element, '', [...(element?.querySelectorAll(css) ?? [])]));`, textHelper.needs}
	ownHelper     = &helper{
		`const ownTexts = (element) => [...(element?.childNodes ?? [])].map((node) => node.nodeType === 3 && tidy(node.textContent)).filter(Boolean);`,
		[]*helper{tidyHelper},
	}
	splitHelper = &helper{`const split = (text, separator) => (text ?? '').split(separator).map(tidy).filter(Boolean);`, []*helper{tidyHelper}}
	partHelper  = &helper{`const part = (text, pattern) => tidy(text?.match(pattern)?.[1]);`, []*helper{tidyHelper}}
	urlHelper   = &helper{code: `const absolute = (url) => { try { return url ? new URL(url, document.baseURI).href : null; } catch { return null; } };`}

	proseHelper = &helper{code: `// A longer text with a line for each paragraph or short row, and without controls and the ¶ of headings.
const prose = (root) => {
  let whole = '', line = '';
  const endLine = () => { whole += line.replace(/\s+/g, ' ').trim().replace(/.$/, '$&\n'); line = ''; };
  const visit = (node, inRow) => {
    if (node.nodeType === 3) line += node.textContent;
    if (node.nodeType !== 1 || /^(script|style|template|noscript|nav|button|select|textarea|svg)$/.test(node.localName)) return;
    if (/copy-?(button|btn)/.test(node.getAttribute('class') ?? '')) return;
    if (node.localName === 'a' && /^[¶#§]$/.test(node.textContent) && node.getAttribute('href')?.startsWith('#')) return;
    const tag = node.localName;
    const isBlock = /^(p|div|h[1-6]|li|d[dt]|tr|br|pre|section|article|blockquote|caption|figcaption)$/.test(tag);
    const part = () => { if (isBlock && inRow && tag !== 'pre') line += ' '; else if (isBlock) endLine(); };
    part();
    if (/^t[dh]$/.test(tag) && line.trim()) line += ' | ';
    if (tag === 'pre') whole += node.textContent.trimEnd() + '\n';
    else for (const child of node.childNodes) visit(child, inRow || (tag === 'tr' && node.textContent.length < 500));
    part();
  };
  if (!root) return null;
  visit(root, false);
  endLine();
  return whole.trimEnd();
};`}

	havingHelper = &helper{
		`const having = (elements, label) => [...(elements ?? [])].find((element) => label.test(text(element) ?? ''));`, []*helper{textHelper},
	}
	aboveHelper = &helper{code: `const above = (row, elements) => [...elements].findLast((element) => element.compareDocumentPosition(row) & 4);`}
	underHelper = &helper{code: `// What matches between a heading and the next of its kind.
const under = (heading, css) => {
  const found = [];
  for (let next = heading?.nextElementSibling; next; next = next.nextElementSibling) {
    if (next.localName === heading.localName && next.className === heading.className && !/^(p|div)$/.test(next.localName)) break;
    if (/^h[1-6]$/.test(next.localName) && /^h[1-6]$/.test(heading.localName) && next.localName <= heading.localName) break;
    found.push(...(next.matches(css) ? [next] : next.querySelectorAll(css)));
  }
  return found;
};`}
	afterHelper = &helper{`// Copies what follows a row, up to the start of the next: a selector, or a pattern for its text.
const after = (row, start) => {
  const rest = document.createElement('div');
  while (row.localName === 'dt' && row.nextElementSibling?.localName === 'dt') row = row.nextElementSibling;
  for (let node = row.nextSibling; node; node = node.nextSibling) {
    if (node.nodeType === 1 && (start.test ? node.localName === row.localName && start.test(text(node) ?? '') : node.matches(start))) break;
    if (!/^(` + mute + `)$/.test(node.localName)) rest.append(node.cloneNode(true));
  }
  return rest;
};`, []*helper{textHelper}}
	lineHelper = &helper{`// Copies an element once for each of its lines.
const linesIn = (element) => {
  const lines = [element.cloneNode()];
  for (const node of element.childNodes) {
    if (node.localName === 'br') lines.push(element.cloneNode());
    else if (!node.firstChild || /^(` + blockPattern + `)$/.test(node.localName)) lines.at(-1).append(node.cloneNode(true));
    else linesIn(node).forEach((part, i, parts) => {
      if (i > 0) lines.push(element.cloneNode());
      if (parts.length === 1 || text(part)) lines.at(-1).append(part);
    });
  }
  return lines;
};
const byLine = (element) => {
  const lines = linesIn(element).filter(text);
  document.createElement('div').append(...lines); // As siblings, each leads to the next.
  return lines;
};`, []*helper{textHelper}}

	cellHelper = &helper{`// A row's cell in a column, which is a number or a heading. A cell that spans is in each of its places.
const grids = new Map();
const cell = (row, column) => {
  const table = row?.closest('table');
  if (table && !grids.has(table)) {
    const grid = [...table.rows].map(() => []);
    [...table.rows].forEach(({cells}, y) => [...cells].forEach((cell) => {
      let x = 0;
      while (grid[y][x]) x++;
      for (const line of grid.slice(y, y + cell.rowSpan)) for (let i = 0; i < cell.colSpan; i++) line[x + i] = cell;
    }));
    grids.set(table, {grid, headings: grid.slice(0, 3).map((line) => line.map(text))});
  }
  const {grid, headings} = grids.get(table) ?? {};
  return grid?.[row.rowIndex]?.[typeof column === 'number' ? column : headings.find((line) => line.includes(column))?.indexOf(column)];
};`, []*helper{textHelper}}

	numberHelper = &helper{code: `// The first number in a text. point settles what "1,200" or "1.200" means.
const number = (text, point = '.') => {
  const [, sign, digits, unit] = /` + numberPattern + `/.exec(text ?? '') ?? [];
  if (!digits) return null;
  const [, whole, mark, rest] = /^(.*)([.,])(\d+)$/.exec(digits) ?? [];
  const isFraction = mark && !whole.includes(mark) && (rest.length !== 3 || mark === point || /^0?$|[.,]/.test(whole));
  const plain = (isFraction ? whole : digits).replace(/[^0-9]/g, '') + (isFraction ? '.' + rest : '');
  return Number((sign ? '-' : '') + plain + (unit ? (unit === 'M' ? 'e6' : 'e3') : ''));
};`}

	dateHelper = &helper{code: `// The first date in a text, as in 2024-01-31.
const date = (text, dayFirst = false, months = '` + monthNames[0] + `') => {
  const names = months.split(' '), name = '(' + names.join('|') + ')[a-zà-ÿ]*';
  const found = new RegExp(String.raw` + "`" + datePattern("${name}") + "`" + `).exec(text?.toLowerCase() ?? '');
  if (!found) return null;
  const [a, b, c] = found.slice(1).filter(Boolean);
  const [year, month, day] = found[1] ? [a, b, c] : found[7] || (found[4] && (a > 12 || (dayFirst && b <= 12))) ? [c, b, a] : [c, a, b];
  const parts = [year.padStart(4, '20'), names.indexOf(month) + 1 || Number(month), Number(day)];
  return parts[1] > 0 && parts[1] <= 12 && parts[2] > 0 && parts[2] <= 31 ? parts.map((part) => String(part).padStart(2, '0')).join('-') : null;
};`}
	timeHelper = &helper{code: `// Adds the first time of day in a text to a date.
const withTime = (day, text) => {
  const [, hour, minute = '00', second = '00', suffix, half = suffix] = /` + timePattern + `/.exec(text?.toLowerCase() ?? '') ?? [];
  return day && hour ? day + 'T' + String(half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour).padStart(2, '0') + ':' + minute + ':' + second : day;
};`}

	plainHelper = &helper{code: `// A JSON value as text. Sites leave tags in it, and escape its entities once or twice.
const decode = (html) => html.includes('&') ? new DOMParser().parseFromString('<body>' + html.replaceAll('<', '&lt;'), 'text/html').body.textContent : html;
const plain = (value) => /^(string|number)$/.test(typeof value)
  ? decode(decode(String(value))).replace(/<\/?(` + blockPattern + `)\b[^>]*>/g, '\n').replace(/<\/?[a-zA-Z][^>]*>/g, '') : null;`}
	jsonHelper = &helper{code: `// Sites wrap JSON in CDATA or a comment, and leave line breaks in its strings.
const json = (script) => {
  try { return JSON.parse(script.textContent` + withoutWrapping + `); } catch { return null; }
};`}
	linkedHelper = &helper{`// Follows a path from the JSON-LD things of a type, through references and lists. A text stands for its own name.
const things = [], byId = new Map();
const gather = (value, isTop) => {
  if (Array.isArray(value)) return value.forEach((item) => gather(item, isTop));
  if (!value || typeof value !== 'object') return;
  if (isTop) things.push(value);
  if (value['@id'] && Object.keys(value).length > Object.keys(byId.get(value['@id']) ?? {}).length) byId.set(value['@id'], value);
  for (const [key, member] of Object.entries(value)) gather(member, key === '@graph' || key === 'mainEntity');
};
gather([...document.querySelectorAll('` + linkedScripts + `')].map(json), true);
const unfold = (value) => value?.itemListElement ? [value.itemListElement].flat().flatMap(unfold)
  : value?.['@id'] && Object.keys(value).length < 3 ? byId.get(value['@id']) : value ?? [];
const follow = (from, ...path) => path.reduce((values, key) => values.flatMap((value) =>
  typeof value === 'string' && /^(name|text|url)$/.test(key) ? value : [value[key]].flat(2).flatMap(unfold)), from);
const linked = (type, ...path) => follow(things.filter((thing) => [thing['@type']].flat().includes(type)), ...path);`, []*helper{jsonHelper}}
	passagesHelper = &helper{code: `// The names and texts in a JSON-LD value, without a name that only repeats the start of its text.
const passages = (value) => {
  if (!value || typeof value !== 'object') return [value ?? []].flat();
  if (Array.isArray(value)) return value.flatMap(passages);
  const repeats = String(value.text ?? '').startsWith(String(value.name ?? '').replace(/[.…]+$/, ''));
  return [repeats ? [] : value.name, value.text, value.itemListElement].flatMap(passages);
};`}
	itemsHelper = &helper{code: `const items = (value) => value && typeof value === 'object' ? Object.values(value) : [];`}
	replyHelper = &helper{code: `// Repeats the page's own call to an address.
const reply = async (address) => {
  const call = performance.getEntriesByType('resource').findLast(({name}) => address.test(name.split('?')[0]));
  const response = call && await fetch(call.name);
  if (!response?.ok) throw new Error('The page has no answer from ' + address);
  return response.json();
};`}
)

// declarations puts each helper after those that it needs.
func declarations(used []*helper) string {
	var ordered []*helper
	var add func(*helper)
	add = func(h *helper) {
		for _, needed := range h.needs {
			add(needed)
		}
		if !slices.Contains(ordered, h) {
			ordered = append(ordered, h)
		}
	}
	for _, h := range used {
		add(h)
	}
	return strings.Join(mapped(ordered, func(h *helper) string { return h.code + "\n" }), "")
}
