import { import2, price, shop, shopStatic, type RunError } from "./shop/index.mjs";

const site = process.argv[2];
const show = (data: unknown) => console.log(JSON.stringify(data));

const products = await shop(`${site}/shop?n=2`);
show(products);
show(await shopStatic(`${site}/shop?n=2`));
show(await price(`${site}/hidden`));
show((products[0].price ?? 0) * 2);
show(await import2({ id: 9007199254740993n, class: 'b"', count: 0, note: { 名前: "茶", prices: { "Price (€), net": 1.5 } } }, { cookie: "a=1" }));
await shopStatic(`${site}/account`).catch((error: RunError) => show(error.code));

export function mistakes() {
  // @ts-expect-error No row has this field.
  products[0].cost;
  // @ts-expect-error This is not among the choices.
  import2({ id: 1, class: "c" });
  // @ts-expect-error The id is required.
  import2({});
}
