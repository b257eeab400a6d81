//go:build !linux

package main

import "log"

func main() {
	log.Fatal("The soak needs Linux, where it can adopt orphaned processes and so count them.")
}
