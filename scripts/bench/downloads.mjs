// Node's fetch, five files at a time: downloads.mjs LIST FOLDER.
import fs from "node:fs/promises";
import path from "node:path";

const [list, folder] = process.argv.slice(2);
const urls = (await fs.readFile(list, "utf8")).trim().split("\n").values();
await fs.mkdir(folder, { recursive: true });

async function work() {
  for (const url of urls) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
    // Buffering is the quicker way for a small file, and streaming the only way for a large one.
    const small = Number(response.headers.get("content-length")) < 1e6;
    const content = small ? Buffer.from(await response.arrayBuffer()) : /** @type {any} */ (response.body);
    await fs.writeFile(path.join(folder, path.posix.basename(new URL(url).pathname)), content);
  }
}
await Promise.all(Array.from({ length: 5 }, work));
