package command

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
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
	options.Hosts = batch.NewHosts(perHost, rate)
	return options, nil
}

func (call *invocation) runBatch(from *source, run batch.Runner) error {
	options, err := call.batchOptions()
	if err != nil {
		return err
	}
	defer from.close()
	return call.report(func(out *report) error {
		items, err := call.open(from, out.bar, out.warn)
		if err != nil {
			return err
		}
		options.OnPause = func(host string, wait time.Duration) {
			fmt.Fprintf(out.stderr, "note: %s asks for a pause of %v.\n", host, wait.Round(100*time.Millisecond))
		}
		ctx, tracker := track(call.c.Context)
		err = batch.Run(ctx, items, options, run, func(item batch.Item, result *engine.Result) error {
			defer func() { tracker.Advance(out.bar.count()) }()
			return out.add(item, result)
		})
		tracker.End(err == nil && out.failed == 0)
		return err
	})
}

// report prints the results that produce adds, and then their summary.
func (call *invocation) report(produce func(*report) error) error {
	bar := newProgress(call.c.App.ErrWriter)
	defer bar.stop()
	stdout := call.c.App.Writer
	if isTerminal(stdout) {
		stdout = bar.around(stdout)
	}
	out := &report{invocation: call, stream: call.output.NewStream(stdout), stderr: bar.around(call.c.App.ErrWriter), bar: bar}
	err := produce(out)
	bar.stop()
	if out.total == 0 {
		return err
	}
	return out.conclude(cmp.Or(err, out.stream.Close()))
}

// report prints a batch's results and keeps its tally.
type report struct {
	*invocation
	stream format.Stream
	stderr io.Writer
	bar    *progress

	total, failed int
	// code is that of the first failure, unless the failures ask for different exit statuses.
	code fault.Code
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
	label := labelOf(item, record)
	printRemarks(r.stderr, label, &result.Meta)
	r.images.add(result)
	r.total++
	if !result.Success {
		record.Line = item.Line
		if r.failed++; r.failed == 1 {
			r.code = result.ErrorCode
		} else if r.code.ExitStatus() != result.ErrorCode.ExitStatus() {
			r.code = ""
		}
		if r.output.IsTabular() {
			printEach(r.stderr, string(result.ErrorCode)+": "+label, []string{result.Error})
		}
	}
	r.bar.advance(r.total, r.failed)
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
