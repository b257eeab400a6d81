// Package runner is the command line of the programs that the compiler generates.
package runner

import (
	"cmp"
	"os"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/command"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

var driverArchive []byte

// EmbedDriver gives the runner Playwright's driver, so that it need not download one.
func EmbedDriver(archive []byte) {
	driverArchive = archive
}

// Main runs a template as the arguments ask, and exits.
func Main(compiled *template.Template) {
	os.Exit(command.Run(newApp(compiled), os.Args))
}

func newApp(compiled *template.Template) *cli.App {
	arguments := "URL"
	if compiled.FixedTargetURL != "" {
		arguments = "[URL]"
	}
	return &cli.App{
		Name:            compiled.ID,
		HelpName:        compiled.ID,
		Usage:           cmp.Or(compiled.Description, "extract data from "+compiled.Domain),
		UsageText:       compiled.ID + " [options] " + arguments,
		Description:     "Prints the data as JSON. Exit status: 0 done, 1 failed, 2 input missing or wrong, 3 login needed, 4 not verified.",
		Flags:           append(command.RunFlags(), command.BrowserFlag()),
		HideHelpCommand: true,
		Action:          func(c *cli.Context) error { return run(c, compiled) },
	}
}

func run(c *cli.Context, compiled *template.Template) error {
	if c.NArg() > 1 {
		return command.Usage(c, "Expected one URL, got %d arguments", c.NArg())
	}
	request, err := command.Request(c)
	if err != nil {
		return err
	}
	request.URL = c.Args().First()
	// The engine is not closed: the driver stops Chromium by itself when we exit, and
	// waiting for that would only delay the caller.
	runs := engine.New(engine.Options{Browser: browser.Options{Executable: c.String("browser"), DriverArchive: driverArchive}})
	return command.Print(c, runs.Run(c.Context, compiled, request))
}
