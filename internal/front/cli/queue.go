package cli

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/jobs"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/command"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

func workerCommand() *cli.Command {
	return &cli.Command{
		Name: "worker", Usage: "fire schedules and make queued runs, until stopped",
		Flags: []cli.Flag{&cli.IntFlag{Name: "concurrency", Value: batch.DefaultConcurrency, Usage: "make `N` runs at once"}},
		Action: func(c *cli.Context) error {
			concurrency := c.Int("concurrency")
			if c.Args().Present() {
				return command.Usage(c, "A worker takes no arguments")
			} else if concurrency < 1 || concurrency > batch.MaxConcurrency {
				return command.Usage(c, "--concurrency must be between 1 and %d", batch.MaxConcurrency)
			}
			a, err := open(c, true)
			if err != nil {
				return err
			}
			defer a.Flush()
			return a.Jobs.Work(c.Context, concurrency)
		},
	}
}

func queueFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("queue", "have workers make the runs, and wait for their results"),
		&cli.StringFlag{Name: "collect", Usage: "print the results of the queued batch of this `ID`"},
	}
}

func checkQueued(c *cli.Context) error {
	if c.IsSet("concurrency") {
		return command.Usage(c, "With --queue each worker has its own --concurrency; limit the batch with --host-concurrency")
	}
	return nil
}

func runQueued(c *cli.Context, a *app.App, compiled *template.Template, urls []string) error {
	if err := checkQueued(c); err != nil {
		return err
	}
	// The command keeps a list's rows, and a file's checkpoint. Writes are left to the queue, which knows best what became of each.
	if compiled != nil && (compiled.Follow != nil || (c.IsSet("out") && !compiled.MayWrite())) {
		c.Context = hosted(c.Context, a, compiled.ID)
		return spread(c, a, func() error {
			return command.Execute(c, compiled, urls, func(ctx context.Context, request engine.Request) *engine.Result {
				request.SaveCookies = c.Bool("save-cookies")
				return dataset.Run(ctx, a.Engine, compiled, request)
			})
		})
	}
	return command.Delegate(c, compiled, urls, func(order command.Order, printer command.Printer) error {
		work := jobs.QueuedBatch{Template: compiled, Request: order.Request, Items: order.Items}
		work.Request.SaveCookies = c.Bool("save-cookies")
		work.Attempts, work.Concurrency, work.Rate = order.Attempts, order.HostConcurrency, order.HostRate
		work.Accepted = func(id string, items int) {
			printer.Note(fmt.Sprintf("%d queued. After an interruption: apimemcp run --collect %s", items, id))
		}
		id, err := a.Jobs.QueueBatch(c.Context, work)
		if err != nil || id == "" {
			return err
		}
		return a.Jobs.Collect(c.Context, id, jobs.Collector(printer))
	})
}

// spread has workers read the pages of a command's work, each as a task of its own.
func spread(c *cli.Context, a *app.App, work func() error) error {
	policy := jobs.HostPolicy{Attempts: c.Int("retries") + 1}
	policy.Concurrency, policy.Rate = c.Int("host-concurrency"), c.Float64("host-rate")
	workers, err := a.Jobs.Spread(c.Context, engine.Request{Watch: c.Bool("watch"), KeepVia: c.Bool("download")}, policy,
		func(message string) { fmt.Fprintln(c.App.ErrWriter, "note:", message) })
	if err != nil {
		return err
	}
	defer workers.Close(c.Context)
	c.Context = dataset.With(c.Context, dataset.Options{Elsewhere: workers.Read})
	return work()
}

func collectQueued(c *cli.Context, a *app.App) error {
	if c.Args().Present() || c.IsSet("urls") || c.IsSet("inputs") || c.IsSet("select") || c.Bool("download") {
		return command.Usage(c, "--collect prints what was queued, so it goes only with --format, --meta and --out")
	}
	return command.Collect(c, func(printer command.Printer) error {
		return a.Jobs.Collect(c.Context, c.String("collect"), jobs.Collector(printer))
	})
}
