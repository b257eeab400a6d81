package runs

import (
	"database/sql"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func TestAnotherProcessSeesARunThatHasJustEnded(t *testing.T) {
	onEach(t, func(t *testing.T, p *place) {
		ours, theirs := p.store(), p.store()
		const data = "{\"z\":9007199254740993,\n\"a\":\"<b>\"}"
		p.want(ours, p.record(ours, draftOf("shop"), success(data, 1)), Succeeded, data)
		id := p.record(ours, draftOf("sh\x00op\xff"), failure(fault.Script, "bad \x00 \xff text"))
		testsite.Eventually(t, "the write", func() bool { return len(p.list(theirs, Filter{})) == 2 })
		if got := p.want(theirs, id, Failed, ""); got.Result.ErrorCode != fault.Script {
			t.Errorf("%+v", got.Result)
		}
		if _, err := theirs.Get(t.Context(), "ann", id); !errors.Is(err, ErrNotFound) {
			t.Errorf("an end user got the owner's run: %v", err)
		}
	})
}

func TestListsArePagedAndFiltered(t *testing.T) {
	onEach(t, func(t *testing.T, p *place) {
		s := p.store()
		want := map[Filter][]string{}
		for i := range 30 {
			draft, result, state := draftOf([]string{"a", "b", "c"}[i%3]), success("1", 1), Succeeded
			if i%2 == 0 {
				result, state = failure(fault.HTTP, "no"), Failed
			}
			filters := []Filter{{}, {State: state}, {TemplateID: draft.TemplateID}, {TemplateID: draft.TemplateID, State: state}}
			if i%5 == 0 {
				draft.ScheduleID, filters = "daily", append(filters, Filter{ScheduleID: "daily"})
			}
			id := p.record(s, draft, result)
			for _, filter := range filters {
				want[filter] = slices.Insert(want[filter], 0, id)
			}
			draft.EndUser = "ann"
			p.record(s, draft, success("1", 1))
		}
		for filter, ids := range want {
			if filter.Limit = 5; !slices.Equal(p.list(s, filter), ids) {
				t.Errorf("%+v: got %v, want %v", filter, p.list(s, filter), ids)
			}
		}
		for _, filter := range []Filter{{State: "done"}, {Cursor: "x"}, {Limit: MaxPageSize + 1}} {
			if _, err := s.List(t.Context(), "", filter); fault.CodeOf(err) != fault.InvalidInput {
				t.Errorf("%+v: %v", filter, err)
			}
		}
	})
}

func TestAKeyMakesOneRun(t *testing.T) {
	onEach(t, func(t *testing.T, p *place) {
		draft := draftOf("order")
		draft.Key, draft.MayWrite, draft.Secret, draft.Request.Input = "k", true, true, []byte(`{"a":1,"b":9007199254740993}`)
		var started atomic.Int32
		var callers sync.WaitGroup
		ids := make([]string, 5)
		for i := range ids {
			s := p.store()
			callers.Go(func() {
				active, earlier, err := s.Begin(t.Context(), draft)
				if ids[i] = earlier; active != nil {
					ids[i] = active.ID
					started.Add(1)
					active.Finish(success(`"placed"`, 1))
				}
				if detail, waitErr := s.Wait(t.Context(), "", ids[i]); err != nil || waitErr != nil || string(detail.Result.Data) != `"placed"` {
					t.Error(detail, err, waitErr)
				}
			})
		}
		if callers.Wait(); started.Load() != 1 || len(slices.Compact(ids)) != 1 {
			t.Fatalf("%d started: %v", started.Load(), ids)
		}
		s := p.store()
		draft.Request.Input = []byte(`{ "b": 9007199254740993, "a": 1 }`)
		if _, earlier, err := s.Begin(t.Context(), draft); earlier != ids[0] {
			t.Errorf("the same input in another order gave %q, %v", earlier, err)
		}
		same := draft.Request.Input
		for _, other := range []engine.Request{
			{Input: []byte(`{"a":1,"b":9007199254740992}`)}, {Input: same, UseSavedCookies: new(true)}, {Input: same, Connection: "club"}, {Input: same, Cookies: "a=b"},
		} {
			draft.Request = other
			if _, _, err := s.Begin(t.Context(), draft); fault.CodeOf(err) != fault.InvalidInput {
				t.Errorf("%+v gave %v", other, err)
			}
		}
		if draft.EndUser = "ann"; p.begin(s, draft) == nil {
			t.Error("an end user shares the owner's keys")
		}
	})
}

func TestTheRunsOfADeadProcessEnd(t *testing.T) {
	onEach(t, func(t *testing.T, p *place) {
		dead, alive := p.store(), p.store()
		order := draftOf("order")
		order.MayWrite, order.Key = true, "k"
		write, read := p.begin(dead, order), p.begin(dead, draftOf("shop"))
		p.want(alive, write.ID, Running, "")

		// With this held the store renews nothing.
		dead.writing.Lock()
		p.execute(alive, "UPDATE runs SET lease_until = lease_until - $1", Lease.Milliseconds()+1000)
		p.want(alive, write.ID, OutcomeUnknown, "")
		p.want(alive, read.ID, Failed, "")
		dead.renewedAt = time.Time{}
		dead.writing.Unlock()
		if again := p.begin(alive, order); again != nil {
			t.Error("the write was started again")
		}
		// It had only slept.
		p.want(dead, write.ID, Running, "")
		write.Finish(success("1", 1))
		p.want(alive, write.ID, Succeeded, "1")
		if stats, err := alive.Stats(t.Context(), ""); err != nil || len(stats) != 1 || stats[0].Runs != 1 || stats[0].LastError != nil {
			t.Errorf("%+v, %v", stats, err)
		}
	})
}

func TestALastingReadCanBeCancelledFromAnotherProcess(t *testing.T) {
	onEach(t, func(t *testing.T, p *place) {
		ours, theirs := p.store(), p.store()
		active := ours.Track(t.Context(), draftOf("shop"))
		testsite.Eventually(t, "a row", func() bool { return len(p.list(theirs, Filter{State: Running})) == 1 })
		must(t, theirs.Cancel(t.Context(), "", active.ID))
		testsite.Eventually(t, "the cancel", func() bool { return active.Context().Err() != nil })
		active.Finish(failure(fault.Cancelled, "stopped"))
		if detail, err := theirs.Wait(t.Context(), "", active.ID); err != nil || detail.State != Cancelled {
			t.Error(detail, err)
		}
	})
}

func TestARunIsResumedOnce(t *testing.T) {
	onEach(t, func(t *testing.T, p *place) {
		ours, theirs := p.store(), p.store()
		id := p.record(ours, draftOf("search"), failure(fault.InputRequired, "query"))
		var second *Active
		_, err := ours.Resume(t.Context(), "", id, func(*Draft) (err error) {
			second, err = theirs.Resume(t.Context(), "", id, func(*Draft) error { return nil })
			return err
		})
		if second == nil || second.Request.Input != nil || err == nil {
			t.Fatal(second, err)
		}
		second.Finish(success("1", 1))
		p.want(ours, id, Succeeded, "1")
	})
}

func TestAQueuedRunBelongsToItsTransaction(t *testing.T) {
	onEach(t, func(t *testing.T, p *place) {
		s, draft := p.store(), draftOf("shop")
		db, err := s.open(t.Context())
		must(t, err)
		for _, verdict := range []error{errors.New("undone"), nil} {
			_ = db.Transact(t.Context(), func(tx *sql.Tx) (err error) {
				draft.ID, _, err = s.Enqueue(t.Context(), tx, draftOf("shop"))
				return errors.Join(err, verdict)
			})
		}
		if ids := p.list(s, Filter{State: Queued}); !slices.Equal(ids, []string{draft.ID}) {
			t.Fatal(ids)
		}
		for _, data := range []string{"1", "2"} {
			must(t, db.Transact(t.Context(), func(tx *sql.Tx) error {
				_, err := s.End(t.Context(), tx, Outcome{Draft: draft, Result: success(data, 1)})
				return err
			}))
		}
		p.want(s, draft.ID, Succeeded, "1")
	})
}

// noise is text that does not compress.
func noise(length int) string {
	data := make([]byte, length/2)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return hex.EncodeToString(data)
}

func TestRetention(t *testing.T) {
	for name, limits := range map[string]Retention{
		"count": {Runs: 5, Bytes: 1 << 30, Age: 48 * time.Hour, Grace: 24 * time.Hour},
		"bytes": {Runs: 100, Bytes: 35_000, Age: 48 * time.Hour, Grace: 24 * time.Hour},
		"age":   {Runs: 100, Bytes: 1 << 30, Age: time.Hour, Grace: 24 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, p *place) {
				p.retention = limits
				s, keyed := p.store(), draftOf("order")
				keyed.Key = "k"
				running, once := p.begin(s, draftOf("slow")), p.begin(s, keyed)
				once.Finish(success("1", 1))
				var ids []string
				for range 8 {
					ids = append(ids, p.record(s, draftOf("shop"), success(`"`+noise(10_000)+`"`, 1)))
				}
				for _, id := range append(ids[:5:5], running.ID) {
					p.execute(s, "UPDATE runs SET created_us = created_us - $1 WHERE id = $2", (2 * time.Hour).Microseconds(), id)
				}
				db := p.current(s)
				s.writing.Lock()
				err := s.prune(t.Context(), db)
				s.writing.Unlock()
				must(t, err)
				if kept, want := p.list(s, Filter{}), []string{ids[7], ids[6], ids[5], once.ID, running.ID}; !slices.Equal(kept, want) {
					t.Errorf("kept %v, want %v", kept, want)
				}
				if stats, err := s.Stats(t.Context(), ""); err != nil || stats[1].Runs != 8 {
					t.Error(stats, err)
				}
			})
		})
	}
}

func TestAShortProcessLeavesItsRunsForTheNext(t *testing.T) {
	t.Parallel()
	p := &place{t: t, dir: t.TempDir()}
	reader := p.store()
	p.begin(reader, draftOf("shop")).Finish(success("0", 1))
	var id string
	for range maxSpooled + 3 {
		short := p.store()
		id = p.record(short, draftOf("shop"), success("[1]", 1))
		must(t, short.Close())
	}
	files := reader.spooled()
	if len(files) == 0 || len(files) > maxSpooled {
		t.Fatalf("%d files", len(files))
	}
	encoded, err := os.ReadFile(files[0])
	must(t, err)
	p.want(reader, id, Succeeded, "[1]")
	must(t, os.WriteFile(files[0], encoded, 0o600))
	must(t, os.WriteFile(files[0]+spoolExtension, encoded[:9], 0o600))
	if stats, err := reader.Stats(t.Context(), ""); err != nil || stats[0].Runs != maxSpooled+4 || reader.spooled() != nil {
		t.Error(stats, err, reader.spooled())
	}
	if kept, _ := os.ReadFile(files[0] + spoolExtension + damagedExtension); string(kept) != string(encoded[:9]) {
		t.Errorf("the damaged file has %q", kept)
	}
}

func TestPendingRunsOfOtherVersions(t *testing.T) {
	t.Parallel()
	p := &place{t: t, dir: t.TempDir()}
	s := p.store()
	// The file of the first version is never edited.
	must(t, os.CopyFS(s.spoolDir(), os.DirFS("testdata/pending")))
	later := filepath.Join(s.spoolDir(), "later.v999.json")
	must(t, os.WriteFile(later, []byte("[]"), 0o600))
	p.want(s, "read", Succeeded, "[1,2]")
	resumed, err := s.Resume(t.Context(), "user-1", "lacking", func(*Draft) error { return nil })
	must(t, err)
	if request := resumed.Request; !resumed.MayWrite || request.URL != "http://a.test/order" || string(request.Input) != `{"sku":7}` {
		t.Errorf("%+v", resumed.Draft)
	}
	resumed.Finish(success("1", 1))
	if _, err := os.Stat(later); err != nil {
		t.Error(err)
	}

	p.execute(s, "INSERT INTO schema_version VALUES (999)")
	id := p.record(s, draftOf("shop"), success("3", 1))
	must(t, s.Close())
	db, _ := s.options.Source.Open(t.Context())
	_, err = db.DB.ExecContext(t.Context(), "DELETE FROM schema_version WHERE version = 999")
	must(t, err)
	p.want(p.store(), id, Succeeded, "3")
}

func TestRunsThatEndWhileTheDatabaseIsDownAreKept(t *testing.T) {
	server := testsite.Postgres(t)
	p := &place{t: t, url: server.URL, dir: t.TempDir()}
	s := p.store()
	write := p.begin(s, draftOf("order"))
	var read string
	server.WhileStopped(t, func() {
		write.Finish(success("1", 1))
		read = p.record(s, draftOf("shop"), success("2", 1))
	})
	testsite.Eventually(t, "the writes", func() bool {
		page, err := s.List(t.Context(), "", Filter{State: Succeeded})
		return err == nil && len(page.Runs) == 2
	})
	p.want(s, write.ID, Succeeded, "1")
	p.want(s, read, Succeeded, "2")
}

func TestTheBacklogIsBounded(t *testing.T) {
	var b backlog
	draft, result := draftOf("shop"), success(strings.Repeat("1", 1<<20), 1)
	for range 20_000 {
		b.add(draft.endingOf(result, ""), true)
	}
	last := b.endings[len(b.endings)-1].unpacked.result
	if weightOf(b.endings) > 2*maxFailingBytes+2048 || b.lost == 0 || last.Data != nil || last.Meta.Warnings == nil || result.Data == nil {
		t.Errorf("%d bytes, %d lost, %v", weightOf(b.endings), b.lost, last.Meta.Warnings)
	}
}
