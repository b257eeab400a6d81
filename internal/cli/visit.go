package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/browse"
	"apimemcp/runtime/engine"
)

func fromURLCommand() *cli.Command {
	return &cli.Command{
		Name: "url", Usage: "learn request templates from what a site sends while you use it", ArgsUsage: "<url>",
		Description: "Opens a window and records until you close it. Credentials and cookies go to the vault.",
		Flags: append(adoptionFlags(),
			switchFlag("headless", "open no window: load the URL and those of --navigate, and stop"),
			&cli.StringSliceFlag{Name: "navigate", Usage: "also load these `PATHS` of the same origin, separated by commas"},
			&cli.IntFlag{Name: "timeout", Usage: "stop recording after `SECONDS`", DefaultText: "none"},
			&cli.StringFlag{Name: "cookies", Usage: "start with the cookies of this Cookie `HEADER`"},
			&cli.StringFlag{Name: "connection", Usage: "start signed in with this app connection's `ID`"},
			&cli.StringFlag{Name: "proxy", Usage: "`URL` of a proxy"},
		),
		Action: action(1, 1, func(c *cli.Context, a *app.App) error {
			adopted, err := a.LearnVisit(c.Context, browse.Visit{
				Request:  engine.Request{URL: c.Args().First(), Watch: !c.Bool("headless"), Cookies: c.String("cookies"), Connection: c.String("connection"), Proxy: c.String("proxy")},
				Navigate: splitCommas(c.StringSlice("navigate")), Limit: time.Duration(c.Int("timeout")) * time.Second,
				Ready: func() { fmt.Fprintln(c.App.ErrWriter, "Recording. Do what the templates should do, then close the window.") },
			}, readAdoption(c))
			if err != nil {
				return err
			}
			return printAdopted(c, adopted)
		}),
	}
}

func splitCommas(lists []string) []string {
	return strings.FieldsFunc(strings.Join(lists, ","), func(r rune) bool { return r == ',' })
}
