package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/dustin/go-humanize"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/metrics"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// history asks a workspace that has seen a million runs, or with under ten rounds a part of that.
func history(l *lab) {
	count, dir := min(l.rounds, 10)*100_000, l.path("history")
	began := time.Now()
	fillHistory(workspace.Open(dir), count)
	each := since(began) / float64(count)

	ctx, a := context.Background(), app.New(access.Config{Workspace: dir, Log: io.Discard})
	defer a.Close()
	heading(fmt.Sprintf("After %s runs of 20 templates", humanize.Comma(int64(count))), "Call", "Milliseconds")
	row("Recording one run, with its share of pruning", figure(each))
	list := func(filter runs.Filter) func() { return func() { must(a.Jobs.ListRuns(ctx, filter)) } }
	for _, call := range []struct {
		name string
		make func()
	}{
		{"`get_extraction_stats`, in process", func() {
			var counted int64
			stats := must(a.Jobs.Stats(ctx))
			for _, of := range stats.Templates {
				counted += of.Runs
			}
			if counted != int64(count) || stats.TotalImages != int64(2*(count-count/failOneIn)) {
				check(fmt.Errorf("the stats have %d runs and %d items", counted, stats.TotalImages))
			}
		}},
		{"`apimemcp stats`, whole process", func() { l.exec(l.path("apimemcp"), "--workspace", dir, "stats") }},
		{"A page of runs", list(runs.Filter{})},
		{"A page of one template's failures", list(runs.Filter{TemplateID: "shop-7", State: runs.Failed})},
		{"A page of a schedule that has no runs", list(runs.Filter{ScheduleID: "none"})},
	} {
		times := make([]float64, max(l.rounds, 3))
		for i := range times {
			began := time.Now()
			call.make()
			times[i] = since(began)
		}
		row(call.name, figure(median(times)))
	}
}

const failOneIn = 125

// fillHistory records made-up runs the way that the App records real ones.
func fillHistory(w *workspace.Workspace, count int) {
	ctx, source := context.Background(), &database.Source{File: w.DatabaseFile(), Prepare: w.Init}
	store := runs.New(runs.Options{
		Source: source, Log: slog.Default(), OnPrune: func(string, []string) {},
		OnSuccess: func(s runs.Success) {
			check(metrics.Append(w, metrics.Row{Timestamp: template.Timestamp(s.At), TemplateID: s.TemplateID, URL: s.URL, Items: s.Items}))
		},
	})
	for i := range count {
		run := runs.Run{TemplateID: fmt.Sprint("shop-", i%20), URL: fmt.Sprint("http://shop.test/item/", i)}
		result := &engine.Result{Success: true, Data: []byte(`["ash","elm"]`), Meta: engine.Meta{Engine: template.Static, DurationMs: int64(i % 2999)}}
		if i%failOneIn == 0 {
			result = engine.Failure(run.TemplateID, run.URL, fault.New(fault.HTTP, "The site answered 500."))
		}
		// A read waits for the writes, which these runs would otherwise outpace.
		if store.Track(ctx, runs.Draft{Run: run}).Finish(result); i%10_000 == 0 {
			must(store.List(ctx, "", runs.Filter{}))
		}
	}
	check(store.Close())
	check(source.Close())
}
