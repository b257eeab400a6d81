package site

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/compiler/locate"
	"apimemcp/compiler/synth"
)

func TestPatternsFitTheirPages(t *testing.T) {
	for urls, want := range map[string]string{
		"/products/1 /products/22":                 "/products/*",
		"/blog/tea /blog/teapots":                  "/blog/*",
		"/library/os.html /using/cmdline.html":     "/*.html",
		"/tutorial/index.html /library/index.html": "/*/index.html",
		"/doku.php?id=a /doku.php?id=b":            "/doku.php?id=*",
		"/doku.php /doku.php?id=b":                 "/doku.php*",
		"/doku.php?id=a&do=index":                  "/doku.php?id=*&do=index",
		"/users/1/posts /users/2/posts":            "/users/*/posts",
		"/#/a /#/b":                                "/#/*",
		"/?c=task&a=show&task_id=1":                "/?c=task&a=show&task_id=*",
	} {
		var addresses []address
		for path := range strings.FieldsSeq(urls) {
			addresses = append(addresses, parseAddress("https://shop.test"+path))
		}
		if got := new(Things).patternOf(addresses); got != want {
			t.Errorf("%s: got %s, want %s", urls, got, want)
		}
	}
}

func TestAFormOnEachThingTakesThatThing(t *testing.T) {
	form := Form{
		Element: Element{ID: "comment"}, Method: "POST", Submit: &Button{Element: Element{Selectors: locate.Selectors{{Selector: "#send"}}}, Text: "Post comment"},
		Fields: []Field{{Element: Element{Selectors: locate.Selectors{{Selector: "#body"}}}, Name: "comment[body]", Type: "textarea"}},
	}
	blog := &Descriptor{Domain: "blog.test"}
	for _, heading := range []string{"Tea", "Pots"} {
		page := Page{URL: "https://blog.test/stories/" + strings.ToLower(heading), Forms: []Form{form}}
		blog.Pages = append(blog.Pages, page)
		blog.Things.Notice(page.URL, heading, nil)
	}
	all := Templates(blog)
	if len(all) != 1 || all[0].ID != "post-comment" || all[0].FixedTargetURL != "https://blog.test/stories/{story}" ||
		!strings.Contains(string(all[0].InputSchema), `"required":["story","body"]`) {
		t.Errorf("%+v", all)
	}
}

func bookForm(filled, everywhere bool) Form {
	at := func(selector string) Element {
		return Element{ID: selector, Selectors: locate.Selectors{{Selector: selector}}}
	}
	return Form{Element: Element{ID: "book"}, Method: "POST", Everywhere: everywhere, Submit: &Button{Element: at("#save"), Text: "Save"}, Fields: []Field{
		{Element: at("#title"), Name: "title", Type: "text", Required: true, Filled: filled},
		{Element: at("#author"), Name: "author", Type: "select", Options: []Option{{Value: "1", Label: "Ann", Chosen: true}, {Value: "2", Label: "Bo"}}},
	}}
}

func TestAFormThatMakesAndChangesIsTwoTemplates(t *testing.T) {
	var got []string
	for _, l := range Templates(&Descriptor{Domain: "shop.test", Pages: []Page{
		{URL: "https://shop.test/books/7/edit", Forms: []Form{bookForm(true, false)}},
		{URL: "https://shop.test/books/new", Forms: []Form{bookForm(false, false)}},
		{URL: "https://shop.test/shelves/3/books/new", Forms: []Form{bookForm(false, false)}},
	}}) {
		got = append(got, fmt.Sprint(l.ID, " ", PathOf(l.FixedTargetURL), " ", l.inputs.required, " ", strings.Count(string(l.Steps), "ifGiven")))
		// The crawled book's author would overwrite another's, and a new author would be refused.
		if schema := string(l.InputSchema); strings.Contains(schema, "default") || strings.Contains(schema, "enum") {
			t.Errorf("%s has %s", l.ID, schema)
		}
	}
	if want := "edit-book /books/{book}/edit [book] 2, get-book /books/{book}/edit [book] 0, create-book /books/new [title] 1"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestAWriteIsNotFixedToTheCrawledThing(t *testing.T) {
	for path, want := range map[string]string{"/books/7": "/books/{book}", "/?p=7": "/?p={id}", "/Tool:Rights/Ann": "/Tool:Rights/{name}"} {
		all := Templates(&Descriptor{Domain: "shop.test", Pages: []Page{{URL: "https://shop.test" + path, Forms: []Form{bookForm(true, true)}}}})
		if len(all) == 0 || PathOf(all[0].FixedTargetURL) != want {
			t.Errorf("%s: %+v", path, all)
		}
	}
}

func TestAThingInTheQueryMayOnlyNarrowAPage(t *testing.T) {
	var things Things
	things.Notice("https://shop.test/", "", []Anchor{{URL: "https://shop.test/projects"}, {URL: "https://shop.test/blog"}})
	things.NoticeRows("https://shop.test/blog", []string{"https://shop.test/blog?id=1", "https://shop.test/blog?id=2"})
	for path, want := range map[string]bool{"/projects?query_id=6": true, "/projects?page=2": false, "/item?id=6": false, "/blog?id=6": false} {
		if got := things.IsNarrowed("https://shop.test" + path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

func TestAPagesTextStaysText(t *testing.T) {
	const text = "'); fetch(`/x`, {method: 'POST'}); ('\u2028\\"
	element := func(tag string, children ...any) []any {
		return append([]any{tag, false, []string{"itemprop", text, "id", text}}, children...)
	}
	copied, _ := json.Marshal(map[string]any{"url": "https://shop.test/", "root": []any{"html", false, nil, []any{"body", false, nil,
		element("b", "Shop"), element("li", "One ", element("a", text)), element("li", "Two ", element("a", text+"2")),
	}}})
	page, err := synth.Load(string(copied), nil)
	if err != nil {
		t.Fatal(err)
	}
	proposed := page.Suggest(nil)
	all := Templates(&Descriptor{Domain: "shop.test", Pages: []Page{
		{URL: "https://shop.test/list?a={query}", Heading: text, List: ListOf(&proposed.Lists[0], "")},
		{URL: "https://shop.test/one", Type: text, Details: page.Content(false).Record.Detached()},
	}})
	if len(all) != 2 {
		t.Fatalf("%+v", all)
	}
	for _, learned := range all {
		compiled, diagnostics := compiler.Compile(learned.Definition)
		if compiled == nil || compiled.MayWrite() || strings.Contains(learned.FixedTargetURL, "{") {
			t.Errorf("%s %s\n%v", learned.FixedTargetURL, learned.Source, diagnostics)
		}
	}
}

func TestARedesignedFormIsReportedOnce(t *testing.T) {
	crawl := func(name, selector string) *Descriptor {
		send := Button{Element: Element{ID: "send", Selectors: locate.Selectors{{Selector: selector, Confidence: 0.9}}}, Text: "Send"}
		form := Form{Element: Element{ID: "contact"}, Submit: &send, Fields: []Field{{Element: Element{ID: name}, Name: name, Label: "Message"}}}
		return &Descriptor{Pages: []Page{{ID: "/", Forms: []Form{form}, Buttons: []Button{send}}}}
	}
	var got []string
	for _, change := range Compare(crawl("msg", "#send"), crawl("body", "#go")) {
		got = append(got, strings.Join([]string{change.ChangeType, change.ElementType, change.OldValue, change.NewValue}, " "))
	}
	if want := "modified field msg body, modified button #send #go"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
