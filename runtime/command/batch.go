package command

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

const maxRetries = 10

func attempts(c *cli.Context) (int, error) {
	retries := c.Int("retries")
	if retries < 0 || retries > maxRetries {
		return 0, Usage(c, "--retries must be between 0 and %d", maxRetries)
	}
	return retries + 1, nil
}

func (call *invocation) batchOptions() (options batch.Options, err error) {
	c := call.c
	options = batch.Options{Template: call.compiled, Request: call.request, Concurrency: c.Int("concurrency")}
	if options.Attempts, err = attempts(c); err != nil {
		return options, err
	}
	perHost, rate := c.Int("host-concurrency"), c.Float64("host-rate")
	switch validRate := rate >= 0; {
	case options.Concurrency < 1 || options.Concurrency > batch.MaxConcurrency:
		return options, Usage(c, "--concurrency must be between 1 and %d", batch.MaxConcurrency)
	case perHost < 0 || !validRate:
		return options, Usage(c, "--host-concurrency and --host-rate must be positive, or 0 for no limit")
	}
	if call.request.Watch && !c.IsSet("concurrency") {
		options.Concurrency = 1
	}
	options.Hosts, options.IsDelegated = batch.NewHosts(perHost, rate), dataset.OptionsOf(c.Context).Elsewhere != nil
	return options, nil
}

func (call *invocation) runBatch(from *source, options batch.Options, run batch.Runner) error {
	defer from.close()
	return call.report(call.source(true), func(out *report) error {
		items, err := call.open(from, out.bar, out.warn)
		if err != nil {
			return err
		}
		options = out.bar.noting(options)
		ctx := out.track(withPace(call.c.Context, options))
		if out.file != nil {
			return out.file.Batch(ctx, items, out.work(options, run))
		}
		ctx, group := dataset.Together(ctx, 0, out.advance)
		defer group.Close()
		return batch.Run(ctx, items, options, run, func(item batch.Item, result *engine.Result) error {
			defer func() { group.Advance(out.progress()) }()
			return out.add(item, result)
		})
	})
}

// report prints or saves the results that produce adds, and then prints their summary.
func (call *invocation) report(source outfile.Source, produce func(*report) error) (err error) {
	bar := newProgress(call.c.App.ErrWriter)
	defer bar.stop()
	out := &report{invocation: call, stderr: bar.around(call.c.App.ErrWriter), bar: bar}
	defer func() {
		if out.tracker != nil {
			out.tracker.End(err == nil)
		}
	}()
	if call.out.Path != "" {
		if out.file, err = outfile.Open(call.out, source); err != nil {
			return err
		}
		bar.advance(out.file.Progress())
		err = produce(out)
		bar.stop()
		return out.closeFile(err)
	}
	stdout := call.c.App.Writer
	if isTerminal(stdout) {
		stdout = bar.around(stdout)
	}
	out.stream = call.output.NewStream(stdout)
	err = produce(out)
	bar.stop()
	if out.total == 0 {
		return err
	}
	return out.conclude(cmp.Or(err, out.stream.Close()))
}

// report keeps the tally of a batch, whose results go to either a stream or a file.
type report struct {
	*invocation
	stream  format.Stream
	file    *outfile.File
	stderr  io.Writer
	bar     *progress
	tracker Tracker

	total, failed, rows int
	// code is that of the first failure, unless the failures ask for different exit statuses.
	code fault.Code
}

func (r *report) track(ctx context.Context) context.Context {
	if start := hostOf(ctx).Track; start != nil {
		ctx, r.tracker = start(ctx)
	}
	return ctx
}

func (r *report) advance(to batch.Progress) {
	if to = r.bar.advance(to); r.tracker != nil {
		r.tracker.Report(to)
	}
}

func (r *report) warn(message string) { printEach(r.stderr, "warning: ", []string{message}) }

func (r *report) add(item batch.Item, result *engine.Result) error {
	record := format.Record{
		URL: template.RedactURL(item.URL), Input: r.inputs.WithoutSecrets(item.Input),
		Success: result.Success, Error: result.Error, ErrorCode: result.ErrorCode, Missing: result.Missing,
	}
	if r.c.Bool("meta") {
		record.Meta = &result.Meta
	}
	if result.Success || result.ErrorCode == fault.Incomplete || record.Meta != nil {
		record.Data = result.Data
	}
	if record.Data != nil && r.output.IsTabular() {
		record.Data = format.DataOf(result)
	}
	if !result.Success {
		record.Line = item.Line
	}
	label := labelOf(item, record)
	printRemarks(r.stderr, label, &result.Meta)
	r.images.add(result)
	return r.write(label, record)
}

func (r *report) progress() batch.Progress {
	if r.file != nil {
		return r.file.Progress()
	}
	return batch.Progress{Done: r.total, Failed: r.failed, Rows: r.rows}
}

// write counts a record and prints it. Of one that a file has had, it prints only the failure.
func (r *report) write(label string, record format.Record) error {
	if r.total++; !record.Success {
		if r.failed++; r.failed == 1 {
			r.code = record.ErrorCode
		} else if r.code.ExitStatus() != record.ErrorCode.ExitStatus() {
			r.code = ""
		}
		if r.output.IsTabular() || r.file != nil {
			printEach(r.stderr, string(record.ErrorCode)+": "+label, []string{record.Error})
		}
	}
	if r.file != nil {
		return nil
	}
	if record.Success {
		r.rows += format.CountRows(record.Data)
	}
	return r.stream.Write(record)
}

// labelOf names an item on stderr. The error of an unreadable one names its line itself.
func labelOf(item batch.Item, record format.Record) string {
	switch {
	case item.Err != nil:
		return ""
	case item.Line == 0:
		return record.URL + ": "
	case record.URL == "":
		return fmt.Sprintf("line %d: ", item.Line)
	}
	return fmt.Sprintf("line %d, %s: ", item.Line, record.URL)
}

// conclude prints the summary, given the error that cut the batch short, if any.
func (r *report) conclude(err error) error {
	if isClosedPipe(err) {
		if r.mayWrite() {
			return fmt.Errorf("The output was closed at item %d. A few later items may have run; the rest did not.", r.total)
		}
		return err
	}
	if err != nil || r.failed > 0 || r.bar.isShown() {
		fmt.Fprintf(r.stderr, "%d of %d succeeded, %d failed.\n", r.total-r.failed, r.total, r.failed)
	}
	if err == nil && r.failed > 0 {
		return fault.New(r.code, "%w", ErrReported)
	}
	return err
}
