package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/jobs"
	"apimemcp/runtime/command"
)

func notifyCommand() *cli.Command {
	return &cli.Command{
		Name: "notify", Usage: "post a message to a webhook, such as Slack's or Discord's", ArgsUsage: "[url] <message>",
		Description: "A message of - is read from stdin.",
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name: "webhook", EnvVars: []string{"APIMEMCP_WEBHOOK"}, Usage: "`URL` to use when none is given; the variable keeps it out of the process list",
			},
			command.ProxyFlag(),
		},
		Action: action(1, 2, func(c *cli.Context, a *app.App) (err error) {
			notification := jobs.Notification{Endpoint: c.String("webhook"), Message: c.Args().Get(c.NArg() - 1), Proxy: c.String("proxy")}
			if c.NArg() == 2 {
				notification.Endpoint = c.Args().First()
			} else if notification.Endpoint == "" {
				return command.Usage(c, "Give the webhook's URL and a message")
			}
			if notification.Message == "-" {
				text, err := readText(c, "-")
				if err != nil {
					return err
				}
				notification.Message = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
			}
			notified, err := a.Jobs.Notify(c.Context, notification)
			if err != nil {
				return err
			}
			command.PrintWarnings(c, notified.Warnings)
			fmt.Fprintln(c.App.ErrWriter, "Delivered.")
			return nil
		}),
	}
}
