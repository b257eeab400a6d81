// Reads {wrapper, codes} from stdin and prints the wrapper's answer for each code.
import { json } from "node:stream/consumers";

const { wrapper, codes } = await json(process.stdin);
globalThis.document = { title: "Shop" };
const run = new Function(`return (${wrapper})`)()();
const answers = [];
for (const code of codes) answers.push(await run(new Function(`return (${code})`)(), { q: "tea" }));
console.log(JSON.stringify(answers));
