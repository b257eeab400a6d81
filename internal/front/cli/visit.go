package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/learn/browse"
	"apimemcp/runtime/command"
)

func fromURLCommand() *cli.Command {
	return &cli.Command{
		Name: "url", Usage: "learn request templates from what a site sends while you use it", ArgsUsage: "<url>",
		Description: "Opens a window and records until you close it. Credentials and cookies go to the vault.",
		Flags: slices.Concat(adoptionFlags(), command.LoginFlags(), []cli.Flag{
			switchFlag("headless", "open no window: load the URL and those of --navigate, and stop"),
			&cli.StringSliceFlag{Name: "navigate", Usage: "also load these `PATHS` of the same origin, separated by commas"},
			&cli.StringFlag{Name: "timeout", Usage: "stop recording after a `DURATION` such as 5m, or milliseconds", DefaultText: "none"},
			command.ProxyFlag(), targetFlag(),
		}),
		Action: action(1, 1, func(c *cli.Context, a *app.App) error {
			request, err := command.Request(c)
			if err != nil {
				return err
			}
			request.URL, request.Watch = c.Args().First(), !c.Bool("headless")
			adopted, err := a.Learn.LearnCapture(c.Context, browse.Capture{
				Request: request, Navigate: splitCommas(c.StringSlice("navigate")),
				Ready: func() {
					fmt.Fprintln(c.App.ErrWriter, "Recording. Do what the templates should do, then close the window.")
				},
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
