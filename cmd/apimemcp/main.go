// Command apimemcp compiles websites into APIs.
package main

import (
	"os"

	"apimemcp/internal/front/cli"
)

func main() {
	os.Exit(cli.Main(os.Args))
}
