# pyright: strict, reportUnnecessaryTypeIgnoreComment=true
import json
import sys

import shop


def show(data: object) -> None:
    print(json.dumps(data))


site = sys.argv[1]
products = shop.shop(site + "/shop?n=2")
show(products)
show(shop.shop_static(site + "/shop?n=2"))
show(shop.price(site + "/hidden"))
show((products[0].get("price") or 0) * 2)
show(shop.import2(id=9007199254740993, class_='b"', count=0, note={"名前": "茶", "prices": {"Price (€), net": 1.5}}, options=shop.Options(cookie="a=1")))
try:
    shop.shop_static(site + "/account")
except shop.RunError as error:
    show(error.code)


def mistakes() -> None:
    products[0]["cost"]  # pyright: ignore
    shop.import2(id=1, class_="c")  # pyright: ignore
    shop.import2()  # pyright: ignore
