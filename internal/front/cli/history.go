package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/command"
)

func runsCommand() *cli.Command {
	return &cli.Command{
		Name: "runs", Usage: "list past and present runs, or inspect, resume or cancel one",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "template", Usage: "only those of the template with this `ID`"},
			&cli.StringFlag{Name: "state", Usage: "only those in this `STATE`, such as running, input_required or failed"},
			&cli.StringFlag{Name: "schedule", Usage: "only those of the schedule with this `ID`"},
			&cli.IntFlag{Name: "limit", Value: runs.DefaultPageSize, Usage: "list `N` of them"},
			&cli.StringFlag{Name: "cursor", Usage: "go on from the `CURSOR` that the page before gave"},
			switchFlag("json", "print JSON"),
		},
		Action: action(0, 0, listRuns),
		Subcommands: []*cli.Command{
			{
				Name: "inspect", Usage: "print a run's envelope and state", ArgsUsage: "<runId>", Flags: []cli.Flag{selectFlag()},
				Action: action(1, 1, func(c *cli.Context, a *app.App) error {
					report, err := a.Jobs.InspectRun(c.Context, c.Args().First(), c.StringSlice("select"))
					if err != nil {
						return err
					}
					return command.PrintJSON(c.App.Writer, report)
				}),
			},
			{
				Name: "resume", Usage: "give a run the input that it lacked, and print its data", ArgsUsage: "<runId> [name=value...]",
				Flags: []cli.Flag{
					&cli.StringSliceFlag{Name: "set", KeepSpace: true, Usage: "give an answer as `NAME=VALUE` (repeatable)"},
					&cli.StringFlag{Name: "input", Usage: "give answers as a `JSON` object"},
					selectFlag(), switchFlag("meta", "print the whole envelope, not only the data"),
				},
				Action: action(1, many, resumeRun),
			},
			{
				Name: "cancel", Usage: "stop a run in any process, and print its state", ArgsUsage: "<runId>",
				Action: action(1, 1, func(c *cli.Context, a *app.App) error {
					report, err := a.Jobs.CancelRun(c.Context, c.Args().First())
					if err != nil {
						return err
					}
					if report.State.Pending() {
						command.PrintWarnings(c, report.Meta.Warnings)
					}
					_, err = fmt.Fprintln(c.App.Writer, report.State)
					return err
				}),
			},
		},
	}
}

func selectFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "select", Usage: "print only these `PATHS` of the data"}
}

func listRuns(c *cli.Context, a *app.App) error {
	page, err := a.Jobs.ListRuns(c.Context, runs.Filter{
		TemplateID: c.String("template"), State: runs.State(c.String("state")), ScheduleID: c.String("schedule"), Cursor: c.String("cursor"), Limit: c.Int("limit"),
	})
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return command.PrintJSON(c.App.Writer, page)
	case len(page.Runs) == 0:
		fmt.Fprintln(c.App.ErrWriter, "No runs found.")
		return nil
	}
	rows := table{{"RUN", "STARTED", "TEMPLATE", "STATE", "MS", "ERROR", "URL", "INPUT"}}
	for _, run := range page.Runs {
		rows.add(run.ID, run.CreatedAt.Local().Format(time.DateTime), short(cmp.Or(run.TemplateID, run.Kind)), run.State, run.DurationMs, run.ErrorCode,
			short(run.URL), short(string(run.Input)))
	}
	err = rows.print(c.App.Writer)
	if page.Next != "" {
		fmt.Fprintln(c.App.ErrWriter, "There are more: --cursor", page.Next)
	}
	return err
}

func resumeRun(c *cli.Context, a *app.App) error {
	answers := map[string]json.RawMessage{}
	if c.IsSet("input") && (json.Unmarshal([]byte(c.String("input")), &answers) != nil || answers == nil) {
		return command.Usage(c, `--input takes a JSON object, such as '{"query":"tea"}'`)
	}
	for _, pair := range append(c.StringSlice("set"), c.Args().Tail()...) {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return command.Usage(c, "An answer is a name and a value, such as query=tea")
		}
		answers[name], _ = json.Marshal(value)
	}
	encoded, err := json.Marshal(answers)
	if err != nil {
		return err
	}
	report, err := a.ResumeRun(c.Context, c.Args().First(), encoded, c.StringSlice("select"))
	if err != nil {
		return err
	}
	return command.Print(c, report.Result)
}

func statsCommand() *cli.Command {
	return &cli.Command{
		Name: "stats", Usage: "sum up the runs of each template", Flags: []cli.Flag{switchFlag("json", "print JSON")},
		Action: action(0, 0, func(c *cli.Context, a *app.App) error {
			stats, err := a.Jobs.Stats(c.Context)
			if err != nil {
				return err
			}
			if command.PrintWarnings(c, stats.Warnings); c.Bool("json") {
				return command.PrintJSON(c.App.Writer, stats)
			}
			err = table{
				{"Items extracted:", stats.TotalImages},
				{"Recent domains:", cmp.Or(strings.Join(stats.RecentDomains, ", "), "none")},
				{"Last success:", *cmp.Or(stats.LastSuccessfulRun, new("never"))},
			}.print(c.App.Writer)
			if err != nil || len(stats.Templates) == 0 {
				return err
			}
			percent := func(share float64) string { return fmt.Sprintf("%.4g%%", 100*share) }
			rows := table{{}, {"TEMPLATE", "RUNS", "SUCCESS", "MEDIAN MS", "P95 MS", "NO BROWSER", "LAST ERROR"}}
			for _, t := range stats.Templates {
				lastError := ""
				if last := t.LastError; last != nil {
					lastError = fmt.Sprintf("%s at %s, run %s", last.ErrorCode, last.Timestamp, last.RunID)
				}
				rows.add(t.TemplateID, t.Runs, percent(t.SuccessRate), t.MedianMs, t.P95Ms, percent(t.BrowserlessShare), lastError)
			}
			return rows.print(c.App.Writer)
		}),
	}
}
