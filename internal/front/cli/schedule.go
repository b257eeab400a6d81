package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/command"
	"apimemcp/runtime/crawl"
)

func scheduleCommand() *cli.Command {
	jsonFlag := func() cli.Flag { return switchFlag("json", "print JSON") }
	return &cli.Command{
		Name: "schedule", Usage: "run a template at set times, and hear when its data changes",
		Description: "Schedules fire only while a server or `apimemcp worker` runs. With no command it lists them.",
		Flags:       []cli.Flag{jsonFlag()},
		Action:      action(0, 0, listSchedules),
		Subcommands: []*cli.Command{{
			Name: "add", Usage: "make a schedule and print its id", ArgsUsage: "<id> [url] --cron '0 9 * * *'", BashComplete: completeIDs,
			Description: "Without an id, each firing runs the template that serves the URL.",
			Flags: slices.Concat(command.ChoiceFlags(), []cli.Flag{
				&cli.StringFlag{Name: "cron", Usage: "five `FIELDS`: minute, hour, day of month, month, weekday"},
				&cli.StringFlag{Name: "timezone", Usage: "`ZONE` such as Europe/Berlin", DefaultText: "local time; UTC on PostgreSQL"},
				&cli.StringFlag{
					Name: "notify", EnvVars: []string{"APIMEMCP_WEBHOOK"}, Usage: "webhook `URL` to tell of changes; the variable keeps it out of the process list",
				},
				&cli.StringSliceFlag{Name: "select", Usage: "keep and compare only these `PATHS`, such as 'items[].{name,price}'"},
				&cli.StringFlag{Name: "out", Usage: "`FILE` of rows that each firing replaces, or updates by --key", TakesFile: true},
				switchFlag("overwrite", "take a file of --out that is there already"),
				command.KeyFlag(),
				&cli.Float64Flag{Name: "host-rate", Value: batch.DefaultHostRate, Usage: "load at most `N` pages a second; 0 for no limit"},
				jsonFlag(),
				switchFlag("crawl", "crawl from the URL with the template, as far as the next options say"),
			}, command.ScopeFlags()),
			Action: action(1, 2, addSchedule),
		}, {
			Name: "list", Usage: "show each schedule's next run, last run and last change", Flags: []cli.Flag{jsonFlag()},
			Action: action(0, 0, listSchedules),
		}, {
			Name: "cancel", Usage: "delete a schedule", ArgsUsage: "<job-id>",
			Action: action(1, 1, func(c *cli.Context, a *app.App) error {
				err := a.Jobs.CancelSchedule(c.Context, c.Args().First())
				if err == nil {
					fmt.Fprintln(c.App.ErrWriter, "Cancelled.")
				}
				return err
			}),
		}},
	}
}

func addSchedule(c *cli.Context, a *app.App) error {
	if !c.IsSet("cron") {
		return command.Usage(c, "Say when with --cron, such as --cron '0 9 * * mon-fri'")
	}
	if err := command.CheckURLs(c, c.Args().Tail()); err != nil {
		return err
	}
	spec := schedule.Spec{
		TemplateID: c.Args().First(), TargetURL: c.Args().Get(1),
		Cron: c.String("cron"), Timezone: c.String("timezone"), NotifyURL: c.String("notify"), Select: c.StringSlice("select"),
	}
	if c.NArg() == 1 && strings.Contains(spec.TemplateID, "://") {
		spec.TemplateID, spec.TargetURL = "", spec.TemplateID
	}
	compiled, err := a.Catalog.Resolve(spec.TemplateID, spec.TargetURL)
	if err != nil {
		return err
	}
	request, err := command.Choices(c, compiled)
	if err != nil {
		return err
	}
	spec.Input, spec.ConnectionID, spec.UseSavedCookies = request.Input, request.Connection, request.UseSavedCookies
	if spec.Key, spec.Overwrite = c.String("key"), c.Bool("overwrite"); c.IsSet("out") {
		if spec.OutputPath, err = filepath.Abs(c.String("out")); err != nil {
			return err
		}
	}
	if c.IsSet("host-rate") {
		spec.HostRate = new(c.Float64("host-rate"))
	}
	if spec.Crawl, err = scheduledCrawl(c); err != nil {
		return err
	}
	scheduled, err := a.Jobs.Schedule(c.Context, spec)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return command.PrintJSON(c.App.Writer, scheduled)
	}
	fmt.Fprintln(c.App.Writer, scheduled.ID)
	fmt.Fprintf(c.App.ErrWriter, "Next run: %s.\n%s\n", scheduled.NextRun, strings.Join(scheduled.Notes, "\n"))
	return nil
}

// scheduledCrawl is nil without --crawl.
func scheduledCrawl(c *cli.Context) (*crawl.Scope, error) {
	if c.Bool("crawl") {
		scope, err := command.Scope(c)
		return &scope, err
	}
	for _, flag := range command.ScopeFlags() {
		if name := flag.Names()[0]; c.IsSet(name) {
			return nil, command.Usage(c, "--%s goes with --crawl", name)
		}
	}
	return nil, nil
}

func listSchedules(c *cli.Context, a *app.App) error {
	list, err := a.Jobs.Schedules(c.Context)
	if err != nil {
		return err
	}
	command.PrintWarnings(c, list.Problems)
	if c.Bool("json") {
		return command.PrintJSON(c.App.Writer, list.Schedules)
	}
	if len(list.Schedules) == 0 {
		fmt.Fprintln(c.App.ErrWriter, "No schedules. See `apimemcp schedule add --help`.")
		return nil
	}
	rows := table{{"ID", "RUNS", "WHEN", "NEXT RUN", "LAST RUN", "LAST CHANGE"}}
	for _, s := range list.Schedules {
		lastRun, lastChange := "-", "-"
		if last := s.LastRun; last != nil {
			lastRun = fmt.Sprintf("%s %s (%s)", last.At, cmp.Or(string(last.ErrorCode), "ok"), last.RunID)
		}
		if last := s.LastChange; last != nil {
			lastChange = last.At + " " + last.Summary
		}
		rows.add(s.ID, s.TemplateID+" "+s.TargetURL, s.Cron+" "+s.Timezone, cmp.Or(s.NextRun, "-"), lastRun, lastChange)
		if s.Problem != "" {
			command.PrintWarnings(c, []string{s.ID + ": " + s.Problem})
		}
	}
	return rows.print(c.App.Writer)
}
