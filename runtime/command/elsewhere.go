package command

import (
	"cmp"
	"iter"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

// Order is what a command line asks of other processes.
type Order struct {
	Request engine.Request
	// Items is nil for a single run.
	Items                     iter.Seq2[batch.Item, error]
	Attempts, HostConcurrency int
	HostRate                  float64
}

// Printer shows what comes back.
type Printer struct {
	Total  func(items int)
	Result func(batch.Item, *engine.Result) error
	Note   func(message string)
}

// Delegate is Execute for runs that are made elsewhere. place gives their results in order.
func Delegate(c *cli.Context, compiled *template.Template, urls []string, place func(Order, Printer) error) error {
	call, from, err := prepare(c, compiled, urls)
	if err != nil {
		return err
	}
	if err := call.goElsewhere(); err != nil {
		return err
	}
	options, err := call.batchOptions()
	if err != nil {
		return err
	}
	order := Order{Request: call.request, Attempts: options.Attempts, HostConcurrency: c.Int("host-concurrency"), HostRate: c.Float64("host-rate")}
	if from == nil && call.out.Path != "" {
		return call.printAll(call.source(false), func(out *report) error { return place(order, out.printer()) })
	}
	if from == nil {
		return place(order, Printer{
			Total: func(int) {}, Note: func(message string) { printEach(c.App.ErrWriter, "note: ", []string{message}) },
			Result: func(_ batch.Item, result *engine.Result) error { return printAs(c, call.output, result) },
		})
	}
	defer from.close()
	return call.printAll(call.source(true), func(out *report) (err error) {
		if order.Items, err = call.open(from, out.bar, out.warn); err != nil {
			return err
		}
		return place(order, out.printer())
	})
}

// Collect prints a batch that was placed earlier.
func Collect(c *cli.Context, collect func(Printer) error) error {
	call := invocation{c: c}
	if err := cmp.Or(call.readFlags(), call.goElsewhere()); err != nil {
		return err
	}
	survivePipe()
	return call.printAll(call.source(true), func(out *report) error { return collect(out.printer()) })
}

func (call *invocation) goElsewhere() error {
	if call.out.IsQueued = true; call.out.Resume {
		return Usage(call.c, "This queued batch goes on by itself, so it needs no --resume. Get its rows with --collect ID --out FILE --overwrite")
	}
	return nil
}

// printAll knows no template, since one that may write goes on all the same when the output is closed.
func (call *invocation) printAll(source outfile.Source, produce func(*report) error) error {
	call.compiled = nil
	if err := call.report(source, produce); !isClosedPipe(err) {
		return err
	}
	return nil
}

func (r *report) printer() Printer {
	add := func(item batch.Item, result *engine.Result) error {
		if r.file != nil {
			if err := r.file.Add(item, r.inputs, result); err != nil {
				return err
			}
		}
		defer func() { r.advance(r.progress()) }()
		return r.add(item, result)
	}
	return Printer{Total: r.bar.setTotal, Result: add, Note: func(message string) { printEach(r.stderr, "note: ", []string{message}) }}
}

// survivePipe has a closed stdout fail the write, where it would otherwise kill us in the middle of a run.
func survivePipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
