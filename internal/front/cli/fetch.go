package cli

import (
	"encoding/base64"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"apimemcp/internal/app"
	"apimemcp/internal/read/reader"
	"apimemcp/runtime/command"
)

func fetchCommand() *cli.Command {
	return &cli.Command{
		Name: "fetch", Usage: "print a page, PDF, docx, xlsx or xls as Markdown or in another format", ArgsUsage: "<url>",
		Description: "The browser is used if the site refuses a plain request, or the page's content comes from its scripts.",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "format", Value: string(reader.Markdown), Usage: "`FORMAT` of the output: markdown, plaintext, html, txt or json"},
			switchFlag("raw", "write the exact bytes"),
			switchFlag("article", "keep only the main text"),
			switchFlag("meta", "print JSON, with the status and the article's metadata beside the content"),
			&cli.StringSliceFlag{Name: "header", Aliases: []string{"H"}, Usage: "send `'NAME: VALUE'` to this site (repeatable)"},
			switchFlag("use-browser", "always use the browser"),
			switchFlag("no-browser", "never use the browser"),
			&cli.StringFlag{Name: "wait-for", Usage: "wait in the browser until this CSS `SELECTOR` is visible"},
			&cli.StringFlag{Name: "wait-timeout", Usage: "limit for that wait: a `DURATION`", DefaultText: reader.DefaultSelectorWait.String()},
			switchFlag("scroll", "scroll to the bottom in the browser first"),
			&cli.StringFlag{Name: "timeout", Usage: "limit for the whole call: a `DURATION` such as 45s, or milliseconds", DefaultText: "30s"},
			&cli.IntFlag{Name: "max-redirects", Value: reader.DefaultMaxRedirects, Usage: "follow at most `N` redirects"},
			command.ProxyFlag(),
			switchFlag("no-system-proxy", "ignore the proxy of the environment and of git"),
		}, command.LoginFlags()...),
		Action: action(1, 1, func(c *cli.Context, a *app.App) error {
			request, err := fetchRequest(c)
			if err != nil {
				return err
			}
			content, err := a.Read.Fetch(c.Context, request)
			if err != nil {
				return err
			}
			return printContent(c, content)
		}),
	}
}

func fetchRequest(c *cli.Context) (reader.Request, error) {
	page, err := command.Request(c)
	request := reader.Request{
		URL: c.Args().First(), Format: reader.Format(strings.ToLower(c.String("format"))), Raw: c.Bool("raw"), Headers: map[string]string{},
		Cookies: page.Cookies, Connection: page.Connection, Proxy: page.Proxy, NoSystemProxy: c.Bool("no-system-proxy"),
		Timeout: page.Timeout, MaxRedirects: new(c.Int("max-redirects")),
		Browser: c.Bool("use-browser"), NoBrowser: c.Bool("no-browser"), Selector: c.String("wait-for"), Scroll: c.Bool("scroll"),
		Article: c.Bool("article"), Metadata: c.Bool("meta"),
	}
	if err != nil {
		return request, err
	}
	for _, header := range c.StringSlice("header") {
		name, value, found := strings.Cut(header, ":")
		if !found {
			return request, command.Usage(c, "--header takes a name, a colon and a value")
		}
		request.Headers[name] = value
	}
	request.SelectorWait, err = command.Duration(c, "wait-timeout")
	return request, err
}

func printContent(c *cli.Context, content *reader.Content) error {
	command.PrintWarnings(c, content.Warnings)
	if c.Bool("meta") {
		return command.PrintJSON(c.App.Writer, content)
	}
	if content.EngineReason != "" {
		_, _ = io.WriteString(c.App.ErrWriter, content.EngineReason+"\n")
	}
	text := content.Text
	if content.Encoding != "" {
		exact, err := base64.StdEncoding.DecodeString(text)
		if text = string(exact); err != nil {
			return err
		}
	}
	// A pipe gets the content exactly, but a page must not drive a terminal.
	if term.IsTerminal(int(os.Stdout.Fd())) {
		text = command.Printable(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")) + "\n"
	}
	_, err := io.WriteString(c.App.Writer, text)
	return err
}
