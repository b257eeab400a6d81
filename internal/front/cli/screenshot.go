package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/read"
	"apimemcp/internal/read/screenshot"
	"apimemcp/runtime/command"
)

func screenshotCommand() *cli.Command {
	return &cli.Command{
		Name: "screenshot", Usage: "photograph a whole page at several widths", ArgsUsage: "<url>",
		Description: "It prints the path of each image, and overwrites nothing.",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: ".", Usage: "`FOLDER` for the images", TakesFile: true},
			&cli.StringSliceFlag{Name: "width", Usage: "viewport `WIDTHS` (repeatable)", DefaultText: "375,768,1280"},
			&cli.StringFlag{Name: "selector", Usage: "photograph only the element that `SELECTOR` matches"},
			&cli.StringFlag{Name: "actions", Usage: "first do the actions in this `JSON` array, such as '[{\"type\":\"click\",\"selector\":\"#menu\"}]'"},
			&cli.StringFlag{Name: "format", Value: "jpeg", Usage: "`FORMAT` of the images: jpeg or png"},
			&cli.IntFlag{Name: "quality", Value: screenshot.DefaultQuality, Usage: "JPEG `QUALITY`, from 1 to 100"},
			&cli.IntFlag{Name: "max-width", Value: screenshot.DefaultMaxWidth, Usage: "crop images to so many `PIXELS`"},
			&cli.StringFlag{Name: "wait-for", Value: "networkidle0", Usage: "`STATE` to wait for: networkidle0, networkidle2, load or domcontentloaded"},
			&cli.StringFlag{Name: "timeout", Usage: "limit for each page load: a `DURATION` such as 45s, or milliseconds", DefaultText: "30s"},
			&cli.StringFlag{Name: "session", Usage: "keep cookies and local storage, sealed, under this `ID`"},
			&cli.StringFlag{Name: "forget-session", Usage: "delete the session of this `ID`, and take no URL"},
			&cli.StringFlag{Name: "user-data-dir", Usage: "use the Chromium profile in `FOLDER`", TakesFile: true},
			switchFlag("watch", "show the browser"),
			switchFlag("json", "print the metadata and diagnostics as JSON"),
			command.ProxyFlag(),
		}, command.LoginFlags()...),
		Action: func(c *cli.Context) error {
			if c.IsSet("forget-session") {
				return action(0, 0, func(c *cli.Context, a *app.App) error {
					return a.Read.ForgetScreenshotSession(c.String("forget-session"))
				})(c)
			}
			return action(1, 1, takeScreenshots)(c)
		},
	}
}

func screenshotRequest(c *cli.Context) (request screenshot.Request, err error) {
	request = screenshot.Request{
		WaitFor: c.String("wait-for"), MaxWidth: c.Int("max-width"), Format: c.String("format"), Quality: new(c.Int("quality")),
		Selector: c.String("selector"), Profile: c.String("user-data-dir"),
	}
	if request.Request, err = command.Request(c); err != nil {
		return request, err
	}
	request.URL, request.Watch = c.Args().First(), c.Bool("watch")
	for text := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(c.StringSlice("width"), " "), ",", " ")) {
		width, err := strconv.Atoi(text)
		if err != nil {
			return request, command.Usage(c, "--width takes numbers such as 375, not %q", text)
		}
		request.Widths = append(request.Widths, width)
	}
	actions := json.NewDecoder(strings.NewReader(cmp.Or(c.String("actions"), "[]")))
	actions.DisallowUnknownFields()
	if err := actions.Decode(&request.Actions); err != nil {
		return request, command.Usage(c, "--actions must be a JSON array of actions: %v", err)
	}
	return request, nil
}

func takeScreenshots(c *cli.Context, a *app.App) error {
	request, err := screenshotRequest(c)
	if err != nil {
		return err
	}
	result, err := a.Read.Screenshot(c.Context, read.Screenshots{Request: request, Session: c.String("session"), Folder: cmp.Or(c.String("output"), ".")})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return command.PrintJSON(c.App.Writer, result)
	}
	command.PrintWarnings(c, result.Warnings)
	for _, d := range result.Diagnostics {
		if d.Level == "error" {
			fmt.Fprintln(c.App.ErrWriter, command.Printable(fmt.Sprintf("%s error: %s %s", d.Type, d.Message, cmp.Or(d.URL, d.Source))))
		}
	}
	for _, shot := range result.Screenshots {
		for _, tile := range shot.Tiles {
			fmt.Fprintln(c.App.Writer, tile.File)
		}
	}
	return nil
}
