package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/command"
	"apimemcp/runtime/fault"
)

func registerCommand() *cli.Command {
	flags := append([]cli.Flag{
		&cli.StringFlag{Name: "script", Usage: "`FILE` with the script, or - for stdin", TakesFile: true},
		&cli.StringFlag{Name: "steps", Usage: "`JSON` or its file: the steps to take before the script", TakesFile: true},
		&cli.StringFlag{Name: "requests", Usage: "`JSON` or its file: the HTTP requests to make, with no browser", TakesFile: true},
	}, settingFlags()...)
	return &cli.Command{
		Name: "register", Usage: "compile a script into a template and emit its programs", ArgsUsage: "<id>",
		Description: "For an existing id only the given settings change, and an empty value clears one.",
		Flags: append(flags,
			switchFlag("trust", "lift the confinement of a template from the registry, once you have read its script"),
			switchFlag("json", "print the reply as JSON"),
		),
		Action: action(1, 1, register),
	}
}

func register(c *cli.Context, a *app.App) error {
	registration, err := readRegistration(c)
	if err != nil {
		return err
	}
	scriptName := "templates/" + registration.ID + ".js"
	if c.IsSet("script") {
		scriptName = c.String("script")
	}
	registered, err := a.Catalog.Register(c.Context, registration)
	if refusal, ok := errors.AsType[*catalog.Refusal](err); ok {
		refusal.Script = scriptName
	}
	if err != nil {
		return err
	}
	return printRegistered(c, registered, scriptName)
}

func printRegistered(c *cli.Context, registered *catalog.Registered, scriptName string) error {
	if c.Bool("json") {
		return command.PrintJSON(c.App.Writer, registered)
	}
	fmt.Fprint(c.App.ErrWriter, registered.Diagnostics.Format(scriptName))
	fmt.Fprintf(c.App.ErrWriter, "Registered %s in %s\n  %s\n", registered.ID, registered.Workspace, strings.Join(registered.Files, "\n  "))
	for _, sample := range registered.Samples {
		printSample(c, sample)
		if sample.Success {
			if err := command.PrintJSON(c.App.Writer, sample.Data); err != nil {
				return err
			}
		}
	}
	printNotes(c, registered.Notes)
	return nil
}

func printSample(c *cli.Context, sample catalog.Sample) {
	state := fmt.Sprintf("ok (%s, %d ms)", sample.Meta.Engine, sample.Meta.DurationMs)
	if !sample.Success {
		state = fmt.Sprintf("%s: %s", sample.ErrorCode, sample.Error)
	}
	fmt.Fprintln(c.App.ErrWriter, command.Printable("sample "+sample.Meta.URL+": "+state))
	command.PrintWarnings(c, sample.Meta.Warnings)
	if sample.Comparison != nil && sample.Success {
		printComparison(c, "  without a browser", *sample.Comparison)
	}
}

func printNotes(c *cli.Context, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(c.App.ErrWriter, "note:", command.Printable(note))
	}
}

func readRegistration(c *cli.Context) (catalog.Registration, error) {
	registration := catalog.Registration{ID: c.Args().First(), Trust: c.Bool("trust")}
	var err, stepsErr, requestsErr error
	registration.Given, err = readSettings(c, &registration.Settings)
	registration.Steps, stepsErr = readJSON(c, "steps")
	registration.Requests, requestsErr = readJSON(c, "requests")
	if err = errors.Join(err, stepsErr, requestsErr); err != nil || !c.IsSet("script") {
		return registration, err
	}
	if registration.Source = new(""); c.String("script") != "" {
		*registration.Source, err = readText(c, c.String("script"))
	}
	return registration, err
}

// readJSON reads a flag that holds JSON or names a file that does. An empty one is null, and an absent one nil.
func readJSON(c *cli.Context, flag string) (value json.RawMessage, err error) {
	if !c.IsSet(flag) {
		return nil, nil
	}
	return readJSONArgument(c, "--"+flag, c.String(flag))
}

func readJSONArgument(c *cli.Context, name, argument string) (value json.RawMessage, err error) {
	text, origin := strings.TrimSpace(argument), name
	if text != "" && !strings.ContainsAny(text[:1], "{[") {
		origin = text
		if text, err = readText(c, origin); errors.Is(err, fs.ErrNotExist) {
			return nil, command.Usage(c, "%s takes JSON or the name of a file that holds it, and %.200q is neither", name, origin)
		} else if err != nil {
			return nil, err
		}
	}
	if err := workspace.UnmarshalFile(origin, cmp.Or(text, "null"), &value); err != nil {
		return nil, fault.New(fault.InvalidInput, "%w", err)
	}
	return value, nil
}

// readText reads a file of the user's, or stdin for "-".
func readText(c *cli.Context, path string) (string, error) {
	const maxBytes = 16 << 20
	input := c.App.Reader
	if path != "-" {
		file, err := os.Open(path)
		if err != nil && path == c.String("script") && (strings.Contains(path, "document.") || strings.Contains(path, "=>")) {
			return "", command.Usage(c, "--script takes a file, not the code itself. Save the code, or pipe it to --script -")
		} else if err != nil {
			return "", fault.New(fault.InvalidInput, "Could not read the file %.200q: %w.", path, errors.Unwrap(err))
		}
		defer file.Close()
		input = file
	}
	data, err := io.ReadAll(io.LimitReader(input, maxBytes+1))
	if len(data) > maxBytes {
		err = fmt.Errorf("it is larger than %d MB", maxBytes>>20)
	}
	text, decodeErr := workspace.DecodeText(data)
	if err = cmp.Or(err, decodeErr); err != nil {
		return "", fault.New(fault.InvalidInput, "Could not read %s: %w.", path, err)
	}
	return text, nil
}
