package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"example.com/user/shop"
)

func show[Data any](data Data, err error) Data {
	if err != nil {
		panic(err)
	}
	_ = json.NewEncoder(os.Stdout).Encode(data)
	return data
}

func main() {
	ctx, site := context.Background(), os.Args[1]
	client := shop.New(shop.Config{})
	defer client.Close()
	products := show(client.Shop(ctx, site+"/shop?n=2"))
	show(client.ShopStatic(ctx, site+"/shop?n=2"))
	show(client.Price(ctx, site+"/hidden"))
	show(*products[0].Price*2, nil)
	note := &shop.ImportInputNote{X名前: "茶", Prices: shop.ImportInputNotePrices{"Price (€), net": 1.5}}
	show(client.Import(ctx, shop.ImportInput{ID: 9007199254740993, Class: new(`b"`), Count: new(int64(0)), Note: note}, shop.WithCookie("a=1")))
	_, err := client.ShopStatic(ctx, site+"/account")
	failure, _ := errors.AsType[*shop.Error](err)
	show(failure.Code, nil)
}
