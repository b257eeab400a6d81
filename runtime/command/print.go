package command

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
)

// Print writes a result's data, or with --meta its envelope, to stdout and the rest to
// stderr. It returns the run's failure.
func Print(c *cli.Context, result *engine.Result) error {
	return printAs(c, format.JSON, result)
}

func printAs(c *cli.Context, output format.Format, result *engine.Result) error {
	printRemarks(c.App.ErrWriter, "", &result.Meta)
	var err error
	if c.Bool("meta") {
		err = output.Encode(c.App.Writer, result)
	} else if result.Success || (result.ErrorCode == fault.Incomplete && result.Data != nil) {
		err = output.WriteResult(c.App.Writer, result)
	}
	return cmp.Or(result.Err(), err)
}

// printRemarks writes what a run has to say besides its data. label names an item of a batch.
func printRemarks(w io.Writer, label string, meta *engine.Meta) {
	printEach(w, "warning: "+label, meta.Warnings)
	printEach(w, "drift: "+label, meta.Drift)
	printEach(w, "warning: "+label+"--select matched nothing at ", meta.SelectMissing)
	printEach(w, "kept: "+label, meta.Captures)
}

func printEach(w io.Writer, prefix string, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, Printable(prefix+line))
	}
}

// PrintWarnings writes to stderr.
func PrintWarnings(c *cli.Context, warnings []string) {
	printEach(c.App.ErrWriter, "warning: ", warnings)
}

// PrintJSON writes indented JSON. Raw values keep their key order and digits.
func PrintJSON(w io.Writer, value any) error {
	return format.JSON.Encode(w, value)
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
