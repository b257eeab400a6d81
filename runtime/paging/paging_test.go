package paging

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

// served gives these values in turn; "404" and "500" stand for failures.
func served(values ...string) (Page, error) {
	switch values[0] {
	case "404":
		return Page{Evidence: judge.Page{Status: 404}}, fault.New(fault.HTTP, "not found")
	case "500":
		return Page{}, fault.New(fault.HTTP, "broken")
	}
	page := Page{Value: script.Value{JSON: []byte(values[0]), Empty: values[0] == "[]" || values[0] == "null"}}
	if len(values) > 1 {
		page.Next = func(int) (Page, error) { return served(values[1:]...) }
	}
	return page, nil
}

func TestJoining(t *testing.T) {
	next, param := template.Paginate{Next: "a"}, template.Paginate{Param: "p"}
	for name, c := range map[string]struct {
		settings    template.Paginate
		pages, want string
	}{
		"order and digits":   {next, `[{"z":1.10,"a":12345678901234567890}] ["],"]`, `2 false [{"z":1.10,"a":12345678901234567890},"],"]`},
		"object":             {next, `{"n":1,"b":[1],"a":[]} {"n":2,"a":[3],"b":[2]}`, `2 false {"n":1,"b":[1,2],"a":[3]}`},
		"late lists":         {next, `{"a":[1],"b":null} {"a":null,"b":[2],"c":[3],"d":4}`, `2 false {"a":[1],"b":[2],"c":[3]}`},
		"empty first page":   {next, `null [1]`, `1 false null`},
		"empty page":         {param, `[1] [] [2]`, `1 false [1]`},
		"no rows":            {param, `{"n":1,"a":[1]} {"n":2,"a":[]} 500`, `1 false {"n":1,"a":[1]}`},
		"repeated last page": {param, `{"n":1,"a":[1]} {"n":2,"a":[2]} {"n":3,"a":[2]} 500`, `2 false {"n":1,"a":[1,2]}`},
		"first page again, by another query": {param, `["/1","/2"] ["/3?from=p%3D2","/4?from=p%3D2"] ["/1?from=e%3D1","/2?from=e%3D1"] 500`,
			`2 false ["/1","/2","/3?from=p%3D2","/4?from=p%3D2"]`},
		"404 by parameter": {param, `[1] [2] 404`, `2 false [1,2]`},
		"load more":        {next, `[1,1] [1,1,1] [1,1,1,2]`, `3 false [1,1,1,2]`},
		"more, reordered":  {next, `[1,3,3] [1,2,3,3,3] [5,3,3,3,2,1]`, `3 false [1,3,3,2,3,5]`},
		"more, changed": {
			next, `[{"id":1,"age":1},{"id":2,"age":1}] [{"id":3},{"id":1,"age":2},{"id":2,"age":2}] [{"id":3},{"id":1,"age":3},{"id":2}] 500`,
			`2 false [{"id":1,"age":1},{"id":2,"age":1},{"id":3}]`,
		},
		"more, beside others": {next, `{"ad":[7],"a":[1,2]} {"ad":[8],"a":[1,2,3]}`, `2 false {"ad":[7,8],"a":[1,2,3]}`},
		"more, one renamed": {
			next, `[{"id":1},{"id":2},{"id":3,"name":"a"}] [{"id":1},{"id":2},{"id":3,"name":"b"},{"id":4}]`, `2 false [{"id":1},{"id":2},{"id":3,"name":"a"},{"id":4}]`,
		},
		"more, beside tags":   {next, `{"tags":[7,8,9],"a":[1,3]} {"tags":[7,8,9],"a":[1,2,3]}`, `2 false {"tags":[7,8,9],"a":[1,3,2]}`},
		"more, all renamed":   {next, `[{"id":1,"url":"a"}] [{"id":1,"url":"b"},{"id":2,"url":"c"}]`, `script_error Page 2: The list seems to grow`},
		"more, one unknown":   {next, `["a","b","c1"] ["a","b","c2","d"]`, `script_error Page 2: The list seems to grow`},
		"more, all unknown":   {next, `["a1","b1"] ["a2","b2","c2"] ["a3","b3","c3","d3"]`, `script_error The list seems to grow`},
		"longer, other ids":   {next, `[{"id":1}] [{"id":2},{"id":3}]`, `2 false [{"id":1},{"id":2},{"id":3}]`},
		"uneven pages":        {next, `[1] [2,3,4] [5,6]`, `3 false [1,2,3,4,5,6]`},
		"same names, no more": {next, `[{"name":"a","n":1}] [{"name":"a","n":2}]`, `2 false [{"name":"a","n":1},{"name":"a","n":2}]`},
		"one name throughout": {
			next, `[{"id":1,"n":1},{"id":1,"n":2}] [{"id":1,"n":3},{"id":1},{"id":1}]`, `2 false [{"id":1,"n":1},{"id":1,"n":2},{"id":1,"n":3},{"id":1},{"id":1}]`,
		},
		"longer, few in common": {next, `[1,2] [3,1,4]`, `2 false [1,2,3,1,4]`},
		"prefix of a number":    {next, `[1] [12]`, `2 false [1,12]`},
		"scrolled duplicates":   {template.Paginate{Scroll: true}, `[1] [1] [1,1]`, `3 false [1,1,1,1]`},
		"offsets":               {param, `[1,2,3,4] [2,3,4,5] [6,7] []`, `3 false [1,2,3,4,5,6,7]`},
		"offsets past the end":  {param, `[1,2,3] [3]`, `1 false [1,2,3]`},
		"parallel arrays": {
			param, `{"a":[1,2],"c":[0,0],"tags":[7,8]} {"a":[3,4],"c":[0,0],"tags":[7,8]}`, `2 false {"a":[1,2,3,4],"c":[0,0,0,0],"tags":[7,8]}`,
		},
		"parallel, varying late": {param, `{"a":[1],"c":[0]} {"a":[2],"c":[0]} {"a":[3],"c":[9]}`, `3 false {"a":[1,2,3],"c":[0,0,9]}`},
		"more, first rows again": {next, `[1,2] [1,2,3,4] [1,2,3,4,1,2]`, `2 false [1,2,3,4]`},
		"cap":                    {template.Paginate{Next: "a", MaxPages: 2}, `[1] [2] [3]`, `2 true [1,2]`},
		"last page at cap":       {template.Paginate{Next: "a", MaxPages: 2}, `[1] [2]`, `2 false [1,2]`},
		"404 by link":            {next, `[1] 404`, `http_error Page 2: not found`},
		"failure":                {param, `[1] [2] 500`, `http_error Page 3: broken`},
		"scalar":                 {next, `"text"`, `script_error Pages can be joined only`},
		"object without list":    {next, `{"a":1}`, `script_error Pages can be joined only`},
		"changing form":          {next, `[1] {"a":[1]}`, `script_error Page 2: The script returned an array on one page`},
		"changing field":         {next, `{"a":[1],"b":[]} {"a":[2],"b":3}`, `script_error Page 2: The field "b"`},
	} {
		t.Run(name, func(t *testing.T) {
			first, _ := served(strings.Fields(c.pages)...)
			joined, err := Run(&c.settings, first)
			got := fmt.Sprint(len(joined.Pages), joined.Ending != nil && joined.Ending.Reason == judge.Capped, " ", string(joined.JSON))
			if err != nil {
				got = fmt.Sprint(fault.CodeOf(err), " ", err)
			}
			if got != c.want && (err == nil || !strings.HasPrefix(got, c.want)) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestKnownAddressesEndPaging(t *testing.T) {
	first := Page{Value: script.Value{JSON: []byte("[1]")}, Evidence: judge.Page{URL: "/1"}, NextURL: "/1"}
	first.Next = func(int) (Page, error) { return Page{}, errors.New("loaded again") }
	if joined, err := Run(&template.Paginate{Next: "a", MaxPages: 1}, first); err != nil || joined.Ending.Reason != judge.Last {
		t.Errorf("a link to itself: %+v, %v", joined, err)
	}
	first.NextURL = "/2"
	first.Next = func(int) (Page, error) {
		return Page{Value: script.Value{JSON: []byte("[2]")}, Evidence: judge.Page{URL: "/1"}}, nil
	}
	if joined, err := Run(&template.Paginate{Next: "a"}, first); err != nil || string(joined.JSON) != "[1]" || joined.Ending.Reason != judge.Repeat {
		t.Errorf("a redirect to the start: %s, %v", joined.JSON, err)
	}
}

func TestSizeIsBounded(t *testing.T) {
	third := strings.Repeat("x", script.MaxResultBytes/3)
	first, _ := served(`["a`+third+`"]`, `["b`+third+`"]`, `["c`+third+`"]`, "500")
	if _, err := Run(&template.Paginate{Param: "p"}, first); fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("got %v", err)
	}
}

func TestNextURL(t *testing.T) {
	for _, c := range [][3]string{
		{"/", "p", "/?p=2"},
		{"/?z=a%20b&a=c+d&flag#top", "p", "/?z=a%20b&a=c+d&flag&p=2#top"},
		{"/?pp=1&p=0&q=%zz;x", "p", "/?pp=1&p=1&q=%zz;x"},
		{"/?p=", "p", "/?p=2"},
		{"/?page%5Bn%5D=9", "page[n]", "/?page%5Bn%5D=10"},
		{"/", "offset", "/?offset=1"},
		{"/?p=abc", "p", ""},
	} {
		current, _ := url.Parse(c[0])
		next, err := NextURL(current, c[1], 1)
		if (err != nil) != (c[2] == "") || (err == nil && next.String() != c[2]) {
			t.Errorf("%s: got %v, %v; want %s", c[0], next, err, c[2])
		}
	}
}
