package schedule

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

const (
	pageA          = `[{"name":"Assam","price":4}]`
	pageAReordered = `[{"price":4,"name":"Assam"}]`
	pageB          = `[{"name":"Assam","price":5}]`
)

func TestSeveralServersFireAndNotifyOnce(t *testing.T) {
	eachBench(t, func(t *testing.T, b *bench) {
		b.add(Spec{NotifyURL: webhook})
		keepers := []*Keeper{b.Keeper, b.anotherKeeper(), b.anotherKeeper()}
		race := func() {
			var ticks sync.WaitGroup
			for _, k := range keepers {
				ticks.Go(func() {
					if err := k.tick(t.Context()); err != nil {
						t.Error(err)
					}
					k.deliveries.Wait()
				})
			}
			ticks.Wait()
		}
		for i := range 6 {
			b.now = b.now.Add(time.Hour)
			race()
			b.wantRuns(i + 1)
			b.end(engine.Result{Success: true, Data: fmt.Append(nil, i)})
			race()
		}
		b.wantSent("0 → 1", "1 → 2", "2 → 3", "3 → 4", "4 → 5")
	})
}

func TestNoOverlapAndOneCatchUp(t *testing.T) {
	eachBench(t, func(t *testing.T, b *bench) {
		if next := b.add(Spec{}).NextRun; next != "2027-01-04T09:00:00.000Z" {
			t.Error(next)
		}
		b.pass(time.Hour - time.Second)
		b.wantRuns(0)
		b.pass(time.Second)
		b.wantRuns(1)

		b.pass(time.Hour)
		b.pass(time.Hour)
		b.wantRuns(1)
		for range 2 {
			b.end(engine.Result{Success: true, Data: []byte(pageA)})
			b.pass(0)
			b.wantRuns(2)
		}

		b.Keeper = b.anotherKeeper()
		b.pass(3*time.Hour + time.Minute)
		b.end(engine.Result{Success: true, Data: []byte(pageA)})
		b.pass(0)
		b.wantRuns(3)
		if status := b.list()[0]; status.NextRun != "2027-01-04T15:00:00.000Z" || status.LastRun.RunID != b.started[2].runID {
			t.Errorf("%+v", status)
		}
	})
}

func TestOneAlertForOneChange(t *testing.T) {
	eachBench(t, func(t *testing.T, b *bench) {
		b.add(Spec{NotifyURL: webhook})
		b.hourly(pageA, pageAReordered, "[]", "[]")
		if last := b.list()[0].LastRun; last.Success || last.ErrorCode != fault.NotVerified {
			t.Errorf("%+v", last)
		}
		b.hourly(pageA, pageB, pageB)
		b.wantSent("broken", "recovered", `~ ["Assam"].price: 4 → 5`)
		if change := b.list()[0].LastChange; change.Summary != "1 changed" || change.RunID != b.started[5].runID {
			t.Errorf("%+v", change)
		}
	})
}

func TestARunThatCannotStartIsAFailedRun(t *testing.T) {
	eachBench(t, func(t *testing.T, b *bench) {
		b.add(Spec{NotifyURL: webhook})
		all, renew := func(Stored) bool { return true }, func(_ Stored, anew func() Packed) Packed { return anew() }
		b.refusal = errNoTemplate
		b.must(b.Repack(t.Context(), all, renew))
		b.pass(time.Hour)
		b.pass(time.Hour)
		if len(b.failed) != 2 {
			t.Error(b.failed)
		}
		b.refusal = nil
		b.must(b.Repack(t.Context(), all, renew))
		b.hourly(pageA)
		b.wantSent("No such template", "recovered")
	})
}

func TestNoticesWaitInOrderForTheWebhook(t *testing.T) {
	eachBench(t, func(t *testing.T, b *bench) {
		b.add(Spec{NotifyURL: webhook})
		b.outage = errors.New("HTTP 500")
		b.hourly("1", "2", "3")
		if status := b.list()[0]; status.PendingNotices != 2 || status.Problem != "The webhook takes no notices, so they wait. HTTP 500" {
			t.Errorf("%+v", status)
		}
		b.outage, b.Keeper = nil, b.anotherKeeper()
		b.pass(0)
		b.wantSent()
		b.pass(longestPause)
		b.wantSent("1 → 2", "2 → 3")
		if status := b.list()[0]; status.PendingNotices != 0 || status.Problem != "" {
			t.Errorf("%+v", status)
		}
	})
}

func TestAFullOutboxLosesNoChange(t *testing.T) {
	t.Parallel()
	b := newBench(t, "")
	b.add(Spec{NotifyURL: webhook})
	b.outage = errors.New("HTTP 500")
	for i := range maxNotices + 5 {
		b.hourly(fmt.Sprint(i))
	}
	b.outage = nil
	for range maxNotices {
		b.pass(time.Minute)
	}
	b.hourly("99")
	if last := b.sent[len(b.sent)-1]; len(b.sent) != maxNotices+1 || !strings.Contains(last, fmt.Sprint(maxNotices, " → 99")) {
		t.Error(len(b.sent), last)
	}
}

func TestSecretsAreSealed(t *testing.T) {
	eachBench(t, func(t *testing.T, b *bench) {
		spec := Spec{TargetURL: "https://me:hunter2@shop.test/?token=hunter2", Input: []byte(`{"pin":"hunter2","q":"<tea>"}`), NotifyURL: webhook}
		if status := b.add(spec); status.NotifyURL != "https://hooks.test/REDACTED" || string(status.Input) != `{"pin":"REDACTED","q":"<tea>"}` {
			t.Errorf("%+v", status)
		}
		b.outage = errors.New("HTTP 500")
		for _, page := range []string{`"hunter2 a"`, `"hunter2 b"`} {
			b.pass(time.Hour)
			b.end(engine.Result{Success: true, Data: []byte(page), UsedSecrets: true})
		}
		b.pass(time.Hour)
		b.end(engine.Result{Error: "hunter2 c", UsedSecrets: true})
		b.wantNowhere("hunter2")
		if ran := b.started[0].spec; ran.TargetURL != spec.TargetURL || differenceOf(ran.Input, spec.Input, false).count() != 0 {
			t.Errorf("%+v", ran)
		}
		b.outage = nil
		b.pass(longestPause)
		b.wantSent(`"hunter2 a" → "hunter2 b"`, "hunter2 c")
	})
}

func TestEachEndUserHasTheirOwn(t *testing.T) {
	eachBench(t, func(t *testing.T, b *bench) {
		theirs, err := b.Add(t.Context(), Owner{EndUser: "u1"}, Spec{TemplateID: "shop", Cron: "* * * * *"})
		b.must(err)
		owners := b.add(Spec{})
		for user, want := range map[string]int{"": 1, "u1": 1, "u2": 0} {
			if all, _, _ := b.List(t.Context(), user); len(all) != want {
				t.Errorf("%q sees %v", user, all)
			}
		}
		if b.Cancel(t.Context(), "", theirs.ID) == nil || b.Cancel(t.Context(), "u2", theirs.ID) == nil || b.Cancel(t.Context(), "u1", owners.ID) == nil {
			t.Error("another's schedule was cancelled")
		}
		if strings.Contains(b.read(), theirs.ID) {
			t.Error(b.read())
		}
		b.pass(time.Hour)
		b.wantRuns(2)
		b.must(errors.Join(b.Cancel(t.Context(), "u1", theirs.ID), b.Cancel(t.Context(), "", owners.ID)))
		b.end(engine.Result{Success: true})
		b.pass(time.Hour)
		b.wantRuns(2)
	})
}
