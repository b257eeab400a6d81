package command

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"syscall"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/format"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/pick"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// invocation is a command line that asks for one run or a batch.
type invocation struct {
	c *cli.Context
	// compiled is nil if each URL chooses its template.
	compiled *template.Template
	inputs   schema.Inputs
	request  engine.Request
	output   format.Format
	// out has no path if the output is printed.
	out    outfile.Options
	images images
}

// Execute makes the run or the batch that RunFlags, InputFlags and urls ask for, and prints the
// outcome. compiled is nil if each URL chooses its template. The error's code gives the exit status.
func Execute(c *cli.Context, compiled *template.Template, urls []string, run batch.Runner) error {
	call, from, err := prepare(c, compiled, urls)
	if err != nil {
		return err
	}
	pace, err := call.batchOptions()
	if err != nil {
		return err
	}
	if from != nil {
		err = call.runBatch(from, pace, run)
	} else {
		err = call.runOne(pace, run)
	}
	if isClosedPipe(err) {
		return nil
	}
	if err != nil && !errors.Is(err, ErrReported) {
		return err
	}
	return cmp.Or(call.images.save(c), err)
}

func (call *invocation) runOne(pace batch.Options, run batch.Runner) error {
	if call.out.Path != "" {
		return call.report(call.source(false), func(out *report) error {
			result, err := out.file.Run(out.track(withPace(call.c.Context, out.bar.noting(pace))), out.work(pace, run))
			call.images.add(result)
			printRemarks(out.stderr, "", &result.Meta)
			return err
		})
	}
	bar := newProgress(call.c.App.ErrWriter)
	ctx := withPace(call.c.Context, bar.noting(pace))
	result := run(dataset.Watch(ctx, func(progress batch.Progress) { bar.advance(progress) }), call.request)
	bar.stop()
	call.images.add(result)
	return printAs(call.c, call.output, result)
}

func withPace(ctx context.Context, pace batch.Options) context.Context {
	options := dataset.OptionsOf(ctx)
	options.Pace = pace
	return dataset.With(ctx, options)
}

// prepare reads the command line. from is nil for a single run.
func prepare(c *cli.Context, compiled *template.Template, urls []string) (call *invocation, from *source, err error) {
	call = &invocation{c: c, compiled: compiled}
	if err := call.readFlags(); err != nil {
		return nil, nil, err
	}
	if len(urls) == 1 {
		call.request.URL = urls[0]
	}
	survivePipe()
	from, err = call.chooseSource(urls)
	return call, from, err
}

func (call *invocation) readOutput() (err error) {
	c := call.c
	if call.output, err = format.Parse(c.String("format")); err != nil {
		return err
	}
	if c.Bool("meta") && call.output.IsTabular() {
		return Usage(c, "--meta needs --format json or jsonl")
	}
	call.out, err = OutOptions(c)
	return err
}

func (call *invocation) readFlags() (err error) {
	c := call.c
	if err := call.readOutput(); err != nil {
		return err
	}
	if call.compiled == nil {
		call.inputs, err = schema.ParseInputs(nil)
	} else {
		call.inputs, err = engine.InputsOf(call.compiled)
	}
	if err != nil {
		return err
	}
	if call.request, err = Request(c); err != nil {
		return err
	}
	call.request.Select, call.request.Watch = c.StringSlice("select"), c.Bool("watch")
	call.request.KeepVia = c.Bool("download")
	// One message serves better than the same failure for every item.
	if _, err = pick.Parse(call.request.Select); err != nil {
		return err
	}
	call.request.Input, err = readInput(c, call.inputs)
	return err
}

func (call *invocation) mayWrite() bool {
	return call.compiled != nil && call.compiled.MayWrite()
}

func isClosedPipe(err error) bool {
	const errorBrokenPipe, errorNoData = syscall.Errno(109), syscall.Errno(232)
	if runtime.GOOS == "windows" {
		return errors.Is(err, errorBrokenPipe) || errors.Is(err, errorNoData)
	}
	return errors.Is(err, syscall.EPIPE)
}
