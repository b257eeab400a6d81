package browser_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/template"
)

// rows is the JSON of a list's first rows. With same, it has the equal rows of /list/virtual.
func rows(count int, same bool) string {
	list := make([]string, count)
	for i := range list {
		if list[i] = fmt.Sprint("row ", i+1); same && i >= 40 && i < 70 {
			list[i] = "same"
		}
	}
	text, _ := json.Marshal(list)
	return string(text)
}

var (
	byNext   = template.Paginate{Next: "#next"}
	byParam  = template.Paginate{Param: "page"}
	byScroll = template.Paginate{Scroll: true}
)

func upTo(pages int, settings template.Paginate) template.Paginate {
	settings.MaxPages = pages
	return settings
}

func TestPagination(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	for name, c := range map[string]struct {
		path     string
		settings template.Paginate
		rows     int
		capped   bool
	}{
		"links":               {"links", upTo(3, byNext), 9, false},
		"links to the cap":    {"links", upTo(2, byNext), 6, true},
		"links that loop":     {"links?loop=", byNext, 9, false},
		"parameter":           {"links", byParam, 9, false},
		"parameter until 404": {"links?fail=3&status=404", byParam, 6, false},
		"parameter ignored":   {"links", template.Paginate{Param: "p"}, 3, false},
		"button":              {"buttons", byNext, 9, false},
		"button never off":    {"buttons?stuck", byNext, 9, false},
		"load more":           {"buttons?grow", byNext, 9, false},
		"feed":                {"feed", byScroll, 9, false},
		"endless feed":        {"feed?pages=9999", upTo(4, byScroll), 12, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := newJob(t, site.URL+"/list/"+c.path, testsite.RowsScript)
			job.Template.Paginate = &c.settings
			got := run(t, job)
			if got.wantData(t, rows(c.rows, false)); len(got.Evidence.Pages) != c.rows/3 || (got.Evidence.Ending.Reason == judge.Capped) != c.capped {
				t.Errorf("%d pages, %+v", len(got.Evidence.Pages), got.Evidence.Ending)
			}
		})
	}
}

func TestListThatKeepsTenRows(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	for _, c := range []struct{ query, source, want string }{
		{"", testsite.RowsScript, rows(100, false)},
		{"same&pool", testsite.RowsScript, rows(100, true)},
		{"inner&same", `({tags: ['a'], rows: ` + testsite.RowsScript + `})`, `{"tags":["a"],"rows":` + rows(100, true) + `}`},
		{"inner", `[...document.getElementById('content').children].map((row) => row.textContent)`, rows(100, false)},
		{"inner", testsite.RowsScript + `.filter((text) => text.endsWith('7') && text < 'row 3')`, `["row 17","row 27"]`},
	} {
		t.Run(c.query, func(t *testing.T) {
			t.Parallel()
			job := newJob(t, site.URL+"/list/virtual?"+c.query, c.source)
			job.Template.Paginate = &byScroll
			got := run(t, job)
			if got.wantData(t, c.want); got.Evidence.Ending.Reason == judge.Capped {
				t.Error("capped")
			}
		})
	}
}

func TestLaterPageThatFailsFailsTheRun(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	for path, settings := range map[string]template.Paginate{
		"links?fail=3": byParam, "links?fail=3&status=404": byNext,
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			job := newJob(t, site.URL+"/list/"+path, testsite.RowsScript)
			job.Template.Paginate = &settings
			run(t, job).wantFailure(t, fault.HTTP, "Page 3: ")
		})
	}
}

func TestNextControls(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	for name, c := range map[string]struct {
		control string
		rows    int
	}{
		"hidden":      {`<style>a { display: none }</style><a id="next" href="/list/links?page=2">Next</a>`, 3},
		"disabled":    {`<p class="disabled"><a id="next" href="/list/links?page=2">Next</a></p>`, 3},
		"around":      {`<p id="next"><a href="/list/links?page=2">Next</a></p>`, 9},
		"script-link": {`<a id="next" href="#" onclick="location = '/list/links?page=2'; return false">Next</a>`, 9},
		"late":        {`<script>setTimeout(() => document.body.innerHTML += '<a id="next" href="/list/links?page=2">Next</a>', 400)</script>`, 9},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := newJob(t, site.Page("/first-"+name, `<p class="row">row 1</p><p class="row">row 2</p><p class="row">row 3</p>`+c.control), testsite.RowsScript)
			job.Template.Paginate = &byNext
			run(t, job).wantData(t, rows(c.rows, false))
		})
	}
}

func TestNextLinkStaysOnTheSite(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	job := newJob(t, site.Page("/first", `<p class="row">1</p><a id="next" href="`+site.At("other.test")+`/list/links">Next</a>`), testsite.RowsScript)
	job.Template.Paginate = &byNext
	run(t, job).wantFailure(t, fault.OffDomain, "Page 2: ")
}

func TestPagingAfterStepsEndsWithoutTheReadySelector(t *testing.T) {
	t.Parallel()
	job := newJob(t, newSite(t).URL+"/list/links", testsite.RowsScript, click("#next"))
	job.Template.Paginate, job.Template.ReadySelector = &byParam, ".row"
	run(t, job).wantData(t, `["row 4","row 5","row 6","row 7","row 8","row 9"]`)
}
