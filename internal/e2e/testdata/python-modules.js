[...document.querySelectorAll("table.modindextable tr:has(a code)")].map((row) => ({
  name: row.querySelector("code").textContent,
  about: row.cells[2].querySelector("em")?.textContent,
  url: row.querySelector("a").href,
}));
