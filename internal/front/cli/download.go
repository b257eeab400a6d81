package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/read"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/command"
	"apimemcp/runtime/download"
)

func downloadCommand() *cli.Command {
	return &cli.Command{
		Name: "download", Usage: "save files in a folder, overwriting nothing", ArgsUsage: "[url...]",
		Description: "It prints the path of each saved file, and exits with status 1 if any file failed.",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: ".", Usage: "`FOLDER` for the files", TakesFile: true},
			&cli.StringFlag{Name: "urls", Usage: "save each URL in `FILE`, or - for stdin", TakesFile: true},
			switchFlag("json", "print the report as JSON"),
			&cli.IntFlag{Name: "concurrency", Value: download.DefaultConcurrency, Usage: "fetch `N` files at once"},
			&cli.IntFlag{Name: "retries", Value: batch.DefaultAttempts - 1, Usage: "ask again up to `N` times while a server is unavailable"},
			&cli.StringFlag{Name: "max-size", Value: humanize.Bytes(download.DefaultMaxBytes), Usage: "limit for each file: a `SIZE` such as 500MB"},
			&cli.StringFlag{Name: "timeout", Usage: "limit for each file: a `DURATION` such as 45s, or milliseconds", DefaultText: "1h"},
			&cli.StringFlag{Name: "referer", Usage: "`URL` of the page that links to the files"},
			command.ProxyFlag(),
			&cli.StringFlag{Name: "cookie-domain", Usage: "`DOMAIN` that the cookies or the connection are for", DefaultText: "the first URL's host"},
		}, command.LoginFlags()...),
		Action: action(0, many, downloadFiles),
	}
}

func downloadFiles(c *cli.Context, a *app.App) error {
	maxBytes, err := humanize.ParseBytes(c.String("max-size"))
	if err != nil || maxBytes == 0 {
		return command.Usage(c, "--max-size must be a size such as 500MB, not %q", c.String("max-size"))
	}
	request, err := command.Request(c)
	if err != nil {
		return err
	}
	files, err := command.Files(c)
	if err != nil {
		return err
	}
	paths := c.App.Writer
	if c.Bool("json") {
		paths = io.Discard
	}
	options, stop, err := command.DownloadOptions(c, len(files), paths)
	if err != nil {
		return err
	}
	options.Folder, options.Concurrency, options.MaxBytes = c.String("output"), c.Int("concurrency"), int64(min(maxBytes, math.MaxInt64))
	report, err := a.Read.Download(c.Context, read.Download{
		Options: options, Files: files, Referer: c.String("referer"), Proxy: request.Proxy,
		Cookies: request.Cookies, Connection: request.Connection, CookieDomain: c.String("cookie-domain"),
	})
	if stop(); report == nil {
		return err
	}
	command.PrintWarnings(c, report.Warnings)
	if c.Bool("json") {
		err = cmp.Or(err, command.PrintJSON(c.App.Writer, report))
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(c.App.ErrWriter, "saved: %d of %d files in %s\n", report.SavedCount, len(files), report.OutputDir)
	if !report.Success {
		return command.ErrReported
	}
	return nil
}
