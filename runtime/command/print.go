package command

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/engine"
)

// Print writes a result's data, or with --meta its envelope, to stdout and the rest to
// stderr. It returns the run's failure.
func Print(c *cli.Context, result *engine.Result) error {
	PrintWarnings(c, result.Meta.Warnings)
	for _, path := range result.Meta.Captures {
		fmt.Fprintln(c.App.ErrWriter, "kept:", path)
	}
	var err error
	if c.Bool("meta") {
		err = PrintJSON(c.App.Writer, result)
	} else if result.Success {
		err = PrintJSON(c.App.Writer, result.Data)
	}
	if err != nil {
		return err
	}
	return result.Err()
}

// PrintWarnings writes to stderr.
func PrintWarnings(c *cli.Context, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(c.App.ErrWriter, "warning:", Printable(warning))
	}
}

// PrintJSON writes indented JSON. Raw values keep their key order and digits.
func PrintJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Printable replaces control characters, so that text from a page cannot drive the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
