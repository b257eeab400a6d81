package schedule

import (
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const existingFile = `[{"jobId":"j1","note":{"z":1.50,"a":"<b>"},"targetUrl":"http://shop.test/","templateId":"shop","cronExpression":"0 * * ` +
	`* *","timezone":"UTC","createdAt":"2027-01-02T06:13:52.578Z"}]`

func TestAWorkspaceWithoutSchedulesIsLeftAlone(t *testing.T) {
	b := newBench(t, "")
	b.pass(time.Hour)
	if files, _ := os.ReadDir(b.dir); len(b.list()) != 0 || len(files) != 0 {
		t.Error(files)
	}
}

func TestAnExistingFileFiresAsItIs(t *testing.T) {
	t.Parallel()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(existingFile)
	for _, text := range []string{existingFile, "\ufeff" + existingFile + "\r\n", wide} {
		b := newBench(t, "")
		b.write(text)
		b.pass(0)
		b.hourly(pageA)
		if b.read() != text || b.started[0].spec.TargetURL != "http://shop.test/" {
			t.Error(b.read(), b.started)
		}
		b.must(b.Cancel(t.Context(), "", b.add(Spec{}).ID))
		if got := strings.Join(strings.Fields(b.read()), ""); got != strings.ReplaceAll(existingFile, " ", "") {
			t.Error(got)
		}
	}
}

func TestEditsByHandApply(t *testing.T) {
	t.Parallel()
	b := newBench(t, "")
	edit := func(old, now string) {
		t.Helper()
		if !strings.Contains(b.read(), old) {
			t.Fatalf("%s is not in %s", old, b.read())
		}
		b.write(strings.Replace(b.read(), old, now, 1))
		b.pass(0)
	}
	b.write(`[{"templateId":"shop","targetUrl":"http://shop.test/a","cronExpression":"0 * * * *","timezone":"UTC","notifyUrl":"` + webhook + `"}]`)
	b.pass(0)
	b.wantNowhere("hunter2")
	b.hourly("1")

	edit(`"0 * * * *"`, `"30 * * * *"`)
	edit(`"templateId"`, `"input": {"pin": "hunter2"}, "templateId"`)
	edit("/a", "/b")
	b.wantNowhere("hunter2")
	if next := b.list()[0].NextRun; next != "2027-01-04T09:30:00.000Z" {
		t.Error(next)
	}
	b.hourly("2")
	if ran := b.started[1].spec; ran.TargetURL != "http://shop.test/b" || string(ran.Input) != `{"pin":"hunter2"}` {
		t.Errorf("%+v", ran)
	}

	kept := b.read()
	b.must(os.Remove(b.file()))
	b.pass(time.Hour)
	b.wantRuns(2)
	b.write(kept)
	b.pass(0)
	b.hourly("3")
	b.wantSent("2 → 3")
}

func TestABadEntryStopsNoOther(t *testing.T) {
	t.Parallel()
	b := newBench(t, "")
	entry := strings.Trim(existingFile, "[]")
	b.write("[" + entry + "," + strings.Replace(entry, "0 * * * *", "daily", 1) + "]")
	b.pass(0)
	b.hourly(pageA)
	if all := b.list(); len(all) != 2 || all[0].ID != "j1" || all[1].NextRun != "" || !strings.Contains(all[1].Problem, "Invalid cron") {
		t.Errorf("%+v", all)
	}
}

func TestABrokenFileIsNamedAndKept(t *testing.T) {
	t.Parallel()
	b := newBench(t, "")
	id := b.add(Spec{}).ID
	for text, want := range map[string]string{"[\n{},\n]": "jobs.json:3:1", "{}": "jobs.json", "[null]": "jobs.json", `[{"cronExpression":5}]`: "cronExpression"} {
		b.write(text)
		_, err := b.Add(t.Context(), Owner{}, Spec{Cron: "* * * * *"})
		all, problem, _ := b.List(t.Context(), "")
		if err == nil || b.Cancel(t.Context(), "", id) == nil || !strings.Contains(problem, want) || len(all) != 1 || b.read() != text {
			t.Errorf("%s: %v, %s, %v, %s", text, err, problem, all, b.read())
		}
	}
	b.now = b.now.Add(time.Hour)
	if b.tick(t.Context()) == nil {
		t.Error("the tick had nothing to log")
	}
	b.wantRuns(1)
}

func TestACancelledEntryStaysCancelled(t *testing.T) {
	eachBench(t, func(t *testing.T, b *bench) {
		b.write(existingFile)
		b.pass(0)
		b.hourly(pageA)
		b.must(b.Cancel(t.Context(), "", "j1"))
		if b.Keeper = b.anotherKeeper(); len(b.list()) != 0 {
			t.Error(b.list())
		}
	})
}
