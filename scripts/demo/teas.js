[...document.querySelectorAll(".product")].map((product) => ({
  name: product.querySelector("h2")?.textContent,
  price: Number(product.querySelector(".price")?.textContent.slice(1)),
  url: product.querySelector("a")?.href,
}));
