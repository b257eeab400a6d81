//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/tidwall/gjson"
)

// ledger says, by id, whether a template or schedule must exist or must be gone. One whose
// server died before it answered may be either, and is left out.
type ledger struct {
	templates, schedules map[string]bool
	since                time.Time
}

const eachMinute, scheduledToken = "* * * * *", "scheduled"

func (s *soak) scheduleWrites(ctx context.Context) error {
	reply, err := s.steady.do(ctx, "schedule_stock_check",
		object{"templateId": "request-write", "input": object{"token": scheduledToken}, "cronExpression": eachMinute})
	s.ledger = ledger{templates: map[string]bool{}, schedules: map[string]bool{reply.Get("jobId").Str: true}, since: time.Now()}
	return err
}

// edit adds a template and a schedule, takes every third away again, and rewrites a template that is being run.
func (s *soak) edit(ctx context.Context, n int) {
	asked := []*server{s.steady, s.second.Load()}[n%2]
	do := func(tool string, arguments object) (gjson.Result, bool) {
		reply, err := asked.do(ctx, tool, arguments)
		if err == nil {
			s.count("calls of %s", tool)
		} else if ctx.Err() == nil && (reply.Exists() || !asked.died(ctx)) {
			s.fail("%v", err)
		}
		return reply, err == nil
	}
	remove := func(tool, field, id string, known map[string]bool) {
		delete(known, id)
		if _, done := do(tool, object{field: id}); done {
			known[id] = false
		}
	}
	do("register_extraction_template", object{"templateId": "static", "executableScript": fmt.Sprintf("// Edition %d\n%s", n, listScript)})
	id := fmt.Sprint("added-", n)
	if _, done := do("register_extraction_template",
		object{"templateId": id, "domainPattern": "127.0.0.1", "engine": "static", "executableScript": fmt.Sprintf("[%q]", id)}); !done {
		return
	}
	s.ledger.templates[id] = true
	// Only a few fire, so that the queue comes to rest within each minute.
	cron := "0 0 1 1 *"
	if n%20 == 1 {
		cron = eachMinute
	}
	reply, done := do("schedule_stock_check", object{"templateId": id, "targetUrl": s.site.URL + "/served/" + id, "cronExpression": cron})
	if !done {
		return
	}
	if s.ledger.schedules[reply.Get("jobId").Str] = true; n%3 == 0 {
		remove("cancel_schedule", "jobId", reply.Get("jobId").Str, s.ledger.schedules)
		remove("delete_template", "templateId", id, s.ledger.templates)
	}
}

func (s *soak) checkLedger(ctx context.Context) {
	for id, exists := range s.ledger.templates {
		reply, err := s.steady.call(ctx, "execute_native_extraction", object{"templateId": id, "targetUrl": s.site.URL + "/served/a"})
		_, absent := os.Stat(s.path("workspace/apis/" + id + ".mjs"))
		if err != nil || (reply.Get("data.0").Str == id) != exists || (absent == nil) != exists {
			s.fail("template %s should exist: %t, but gave %s, %v, %v", id, exists, reply.Raw, err, absent)
		}
	}
	reply, err := s.steady.do(ctx, "list_schedules", object{})
	if err != nil {
		s.fail("%v", err)
	}
	for id, exists := range s.ledger.schedules {
		listed := reply.Get(fmt.Sprintf("schedules.#(jobId==%q)", id))
		// A killed worker delays a firing by some seconds.
		overdue := listed.Get("cronExpression").Str == eachMinute &&
			time.Since(listed.Get("createdAt").Time()) > 2*time.Minute && time.Since(listed.Get("lastRun.at").Time()) > 2*time.Minute
		if listed.Exists() != exists || overdue {
			s.fail("schedule %s should exist and fire: %t, but is listed as %q", id, exists, listed.Raw)
		}
	}
	fired := s.site.ordered(scheduledToken)
	if due := int(time.Since(s.ledger.since.Truncate(time.Minute)) / time.Minute); len(fired) > due {
		s.fail("a schedule that was due %d times wrote at %v", due, fired)
	}
	s.counts["scheduled writes"] = len(fired)
}
