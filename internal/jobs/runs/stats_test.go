package runs

import (
	"testing"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestStats(t *testing.T) {
	onEach(t, func(t *testing.T, p *place) {
		stores := []*Store{p.store(), p.store()}
		for i := range int64(100) {
			result := success("[1,[2,3]]", (i+1)*101)
			if i%4 == 0 {
				result.Meta.Engine = template.Browser
			}
			p.record(stores[i%2], draftOf("shop"), result)
		}
		var last string
		for i := range 25 {
			last = p.record(stores[i%2], draftOf("shop"), failure(fault.HTTP, "It gave 500."))
		}
		for _, code := range []fault.Code{fault.Cancelled, fault.InputRequired, fault.NoTemplate} {
			p.record(stores[0], draftOf("shop"), failure(code, "not counted"))
		}
		p.record(stores[0], Draft{Run: Run{TemplateID: "shop", EndUser: "ann"}}, success("1", 1))
		must(t, stores[1].Close())

		all, err := stores[0].Stats(t.Context(), "")
		must(t, err)
		got := all[0]
		want := TemplateStats{
			TemplateID: "shop", Runs: 125, Succeeded: 100, SuccessRate: 0.8, MedianMs: 5100, P95Ms: 9600, BrowserlessShare: 0.75, Items: 200, LastError: got.LastError,
		}
		if got != want || got.LastError.RunID != last || got.LastError.Error != "It gave 500." {
			t.Errorf("got %+v, %+v", got, got.LastError)
		}
		p.execute(stores[0], "UPDATE run_hours SET hour_start = hour_start - 30 * 3600000")
		for id, runs := range map[string]int64{"": 125, "shop": 125, "other": 0} {
			points, err := stores[0].Series(t.Context(), "", id, 24, 3)
			if must(t, err); points[0].Runs != 0 || points[1].Runs != runs || points[2].Runs != 0 || (runs > 0 && points[1].MeanMs != 5100) {
				t.Errorf("%q: %+v", id, points)
			}
		}
	})
}

func TestItemsAreCounted(t *testing.T) {
	for data, want := range map[string]int64{"[]": 0, `[null,"a,b",[1,2]]`: 3, "{}": 1, `"x"`: 1, "0.5": 1, "0": 0, `""`: 0, "null": 0, "false": 0, "": 0} {
		if got := countItems([]byte(data)); got != want {
			t.Errorf("%s: %d", data, got)
		}
	}
}
