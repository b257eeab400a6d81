package command

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

// OutFlags are those of RunFlags that choose a file.
func OutFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "out", Usage: "write the rows to `FILE`, in the format that its extension names", TakesFile: true},
		&cli.BoolFlag{Name: "overwrite", Usage: "replace the file of --out", DisableDefaultText: true},
		&cli.BoolFlag{Name: "resume", Usage: "continue the same command with --out, and repeat what failed", DisableDefaultText: true},
	}
}

// KeyFlag goes with OutFlags in a program that writes SQLite. Runners leave its name to an input.
func KeyFlag() cli.Flag {
	return &cli.StringFlag{Name: "key", Usage: "update the rows of a .sqlite file by this `FIELD`, and tell what changed"}
}

// OutOptions reads OutFlags and KeyFlag. The path is empty without --out.
func OutOptions(c *cli.Context) (outfile.Options, error) {
	options := outfile.Options{Path: c.String("out"), Resume: c.Bool("resume"), Overwrite: c.Bool("overwrite"), Key: c.String("key"), Dashes: "--"}
	switch {
	case !c.IsSet("out") && (options.Resume || options.Overwrite || options.Key != ""):
		return options, Usage(c, "--resume, --overwrite and --key go with --out FILE")
	case !c.IsSet("out"):
		return options, nil
	case c.IsSet("format") && !strings.EqualFold("."+c.String("format"), filepath.Ext(options.Path)):
		return options, Usage(c, "The extension of --out names the format, so leave out --format")
	case c.Bool("meta"):
		return options, Usage(c, "A file has only rows, so --meta does not go with --out")
	case c.Bool("download") && options.Resume:
		return options, Usage(c, "--download would miss the images of the earlier rows, so it does not go with --resume")
	}
	return options, options.Check()
}

func (call *invocation) source(isBatch bool) outfile.Source {
	name := ""
	if call.compiled != nil {
		name = call.compiled.ID
	}
	return outfile.SourceOf(name, call.inputs, call.request, isBatch)
}

func (r *report) work(options batch.Options, run batch.Runner) outfile.Work {
	work := outfile.Work{Options: options, Run: run, Inputs: r.inputs, OnResult: r.add, Watcher: r.watcher()}
	work.NeedsData = r.request.KeepVia || r.c.String("idempotency-key") != ""
	work.Template = func(request engine.Request) *template.Template {
		if r.compiled == nil {
			return hostOf(r.c.Context).TemplateFor(request.URL)
		}
		return r.compiled
	}
	return work
}

func (r *report) watcher() outfile.Watcher {
	return outfile.Watcher{OnProgress: r.advance, OnFailure: func(failure outfile.Failure) {
		label := ""
		if !strings.Contains(failure.Error, failure.URL) {
			label = failure.URL + ": "
		}
		_ = r.write(label, format.Record{Error: failure.Error, ErrorCode: failure.ErrorCode})
	}}
}

// closeFile says what the file holds, and how to add what it lacks.
func (r *report) closeFile(cause error) error {
	summary, err := r.file.Close(cause)
	if summary.IsWritten {
		line := batch.CountOfRows(summary.Rows) + " in " + summary.OutputPath
		if summary.Changes != nil {
			line += ": " + summary.Changes.String()
		}
		if summary.Failed > 0 {
			line += fmt.Sprintf("; %d failed", summary.Failed)
		}
		printEach(r.stderr, "", []string{line + "."})
	}
	switch {
	// The same command would only repeat a mistake in it.
	case !summary.Resumable || r.out.IsQueued || fault.CodeOf(err) == fault.InvalidInput:
	case summary.Success:
		printEach(r.stderr, "", []string{"To go on from here, give a higher --max-pages and --resume."})
	default:
		printEach(r.stderr, "To continue, and to repeat what failed: ", []string{r.resumeCommand()})
	}
	if err == nil && summary.Failed > 0 {
		return fault.New(r.code, "%w", ErrReported)
	}
	return err
}
