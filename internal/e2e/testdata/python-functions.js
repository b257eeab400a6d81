({
  module: document.querySelector("h1 code")?.textContent,
  functions: [...document.querySelectorAll("dl.py.function > dt[id]")].map((term) => ({
    name: term.id,
    parameters: [...term.querySelectorAll(".sig-param")].map((parameter) => parameter.textContent),
    summary: term.parentElement.querySelector("dd > p")?.textContent.replace(/\s+/g, " "),
    url: term.querySelector("a.headerlink").href,
  })),
});
