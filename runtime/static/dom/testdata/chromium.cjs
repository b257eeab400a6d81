// Reads a JSON array of cases on stdin and prints Chromium's answer to each step of each case.
// parity_test.go takes the same steps and words its answers in the same way.
const fs = require("node:fs");
const http = require("node:http");
const { chromium } = require("playwright");

async function answerAll(cases) {
  const frame = document.createElement("iframe");
  const answers = [];
  for (const { source, url, inert, steps } of cases) {
    // A new window is slow to make, but a document that has parsed a fragment declares no more shadow roots.
    if (!frame.isConnected || source?.includes("<template")) document.body.append(frame);
    let doc = frame.contentDocument;
    if (inert) {
      doc = new DOMParser().parseFromString(source, "text/html");
    } else if (url) {
      await new Promise((onload) => Object.assign(frame, { onload, src: url }));
      doc = frame.contentDocument;
    } else {
      doc.open();
      doc.write(source);
      doc.close();
    }
    answers.push(takeSteps(doc, steps));
  }
  return JSON.stringify(answers);

  function takeSteps(doc, steps) {
    // A form's controls shadow its properties, so nodes are read through their prototypes.
    const get = (node, name) => Reflect.get(Object.getPrototypeOf(node), name, node);
    const parts = (node) => [...get(node, "childNodes"), ...(get(node, "content")?.nodeType ? [node.content] : [])];
    const nodes = [];
    const numbers = new Map();
    const enroll = (node) => {
      if (!numbers.has(node)) numbers.set(node, nodes.push(node) - 1);
      parts(node).forEach(enroll);
    };
    const name = (node) => {
      if (!node) return "null";
      return get(node, "nodeType") === 2 ? `${name(node.ownerElement)}@${node.name}` : `${numbers.get(node)}`;
    };
    const dump = (node, depth) => {
      const type = get(node, "nodeType");
      let line = `${depth} ${type} ${get(node, "nodeName")} ${get(node, "nodeValue") ?? ""}`;
      if (type === 10) line += `${node.publicId}|${node.systemId}`;
      if (type === 9) line += get(node, "compatMode");
      if (type === 1) line += get(node, "namespaceURI") + [...get(node, "attributes")].map((a) => ` ${a.namespaceURI ?? ""}|${a.name}=${a.value}`).join("");
      return `${line}\n${parts(node).map((part) => dump(part, depth + 1)).join("")}`;
    };
    const evaluate = (node, text, type) => {
      const result = document.evaluate(text, node, null, type);
      const items = [];
      switch (result.resultType) {
        case 1: return Number.isNaN(result.numberValue) ? "NaN" : `${new BigUint64Array(new Float64Array([result.numberValue]).buffer)}`;
        case 2: return result.stringValue;
        case 3: return `${result.booleanValue}`;
        case 4: case 5: for (let item; (item = result.iterateNext()); ) items.push(item); break;
        case 6: case 7: while (items.length < result.snapshotLength) items.push(result.snapshotItem(items.length)); break;
        default: if (result.singleNodeValue) items.push(result.singleNodeValue);
      }
      return items.map(name).join(" ");
    };
    const take = ({ op, node: number, other: otherNumber, text, value, type }) => {
      const node = nodes[number];
      const other = nodes[otherNumber];
      const call = (method, ...args) => get(node, method).apply(node, args);
      switch (op) {
        case "tree": return dump(node, 0);
        case "outerHTML": case "innerHTML": case "textContent": case "checked": case "selected": return `${get(node, op)}`;
        case "form": return name(node.form);
        case "options": return [...node.options].map(name).join(" ");
        case "querySelectorAll": return [...call(op, text)].map(name).join(" ");
        case "querySelector": case "closest": case "getElementById": return name(call(op, text));
        case "matches": return `${call(op, text)}`;
        case "evaluate": return evaluate(node, text, type);
        case "setInnerHTML": node.innerHTML = text; enroll(node); break;
        case "setTextContent": node.textContent = text; enroll(node); break;
        case "cloneNode": enroll(call(op, true)); break;
        case "insertFirst": call("insertBefore", other, get(node, "firstChild")); break;
        case "replaceLast": call("replaceChild", other, get(node, "lastChild")); break;
        case "remove": Element.prototype.remove.call(node); break;
        case "appendChild": call(op, other); break;
        default: call(op, text, value);
      }
      return "";
    };
    enroll(doc);
    return steps.map((step) => {
      try {
        return take(step);
      } catch (error) {
        return `throws ${error.name}`;
      }
    });
  }
}

async function main() {
  const cases = JSON.parse(fs.readFileSync(0, "utf8"));
  const server = http.createServer((request, response) => {
    const policy = request.url === "/" ? "default-src 'none'; frame-src 'self'" : "default-src 'none'";
    response.writeHead(200, { "content-type": "text/html; charset=utf-8", "content-security-policy": policy });
    response.end(cases[request.url.slice(1)]?.source ?? "<body>");
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const browser = await chromium.launch({ executablePath: process.env.APIMEMCP_BROWSER });
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    const sent = cases.map((each, i) => (each.served ? { url: `/${i}`, steps: each.steps } : each));
    process.stdout.write(await page.evaluate(`(${answerAll})(JSON.parse(${JSON.stringify(JSON.stringify(sent))}))`));
  } finally {
    await browser.close();
    server.close();
  }
}

main();
