package locate_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/compiler/locate"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/driver"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// Each element with data-best says what its best selector must be.
const page = `<h2>Order</h2><form id="order" class="checkout p-4">
<input data-testid="q" id="query" data-best="[data-testid=q]"><input id="first_name" data-best="#first_name">
<input id=":r1:" aria-label='Say "hi" \ >> bye' data-best='input[aria-label="Say \22 hi\22  \5c  >> bye"]'>
<label>City <input id="a1b2c3d4e5" name="city" value="typed-value" data-best="input[name=city]"></label>
<input type="radio" name="via" value="post"><input type="radio" name="via" value="air" data-best="input[name=via][value=air]">
<label for="ember123">Your  PIN</label><input id="ember123" type="password" data-best='role=textbox[name="Your PIN"]'>
<textarea class="note css-1x2y3z" data-best="textarea.note">typed-value</textarea><div contenteditable><p>typed-value</p></div>
<button data-best='#order >> role=button[name="Save"]'>Save</button><input name="id"><input name="children"></form>
<button>Save</button><button hidden>It's "on" \ >> x</button>
<button data-best="role=button[name=&quot;It's \&quot;on\&quot; \\ >> x&quot;]"><i aria-hidden="true">*</i>It's "on" <b>\</b> >> x</button>
<a href="/next?token=typed-value" data-best='role=link[name="Next page"]'><div>Next</div><img alt="page"></a>
<span data-best='span:text-is("a \"b\" >> c")'>a "b" >> c</span><p id="twice"></p><p id="twice" data-best="body > p:nth-of-type(2)"></p>
<x-card id="card"><template shadowrootmode="open"><div><slot></slot></div><div><button id="buy" data-best="#buy">Buy</button><input name="city2"></div>
<input data-testid="deep" data-best="#card >> [data-testid=deep]"></template><div></div></x-card><input data-testid="deep">
<svg><linearGradient></linearGradient><a href="/x"><text>Chart</text></a></svg>`

func TestSelectorsMatchTheirElementAlone(t *testing.T) {
	tab := open(t)
	if err := tab.SetContent(page); err != nil {
		t.Fatal(err)
	}
	for _, element := range locateAll(t, tab, "body *, #card, div, button, input") {
		if element.Best != "" && element.Selectors[0].Selector != element.Best {
			t.Errorf("got %v, want %s first", element.Selectors, element.Best)
		}
		if text, _ := json.Marshal(element); strings.Contains(string(text), "typed-value") {
			t.Errorf("what was typed, or a query, is in %s", text)
		}
		if got := element.Description; got.Attributes["name"] == "city" {
			if got.Role != "textbox" || got.Name != "City" || got.Heading != "Order" || !slices.Equal(got.Ancestors[1].Classes, []string{"checkout"}) ||
				got.Position.Width == 0 {
				t.Errorf("the city is described as %+v", got)
			}
			if best := element.Selectors[0]; best.Strategy != locate.ByName || best.Confidence != 0.85 {
				t.Errorf("the city's best selector is %+v", best)
			}
		}
	}

	if _, err := tab.Goto("file://" + testsite.PythonDocs() + "/index.html"); err != nil {
		t.Fatal(err)
	}
	found := locateAll(t, tab, "input, .related a, h1")
	if !slices.ContainsFunc(found, func(e located) bool { return e.Selectors[0].Selector == "input[name=q] >> nth=1" }) {
		t.Errorf("none of a real page's %d elements is its second search box", len(found))
	}
}

type located struct {
	Best        string
	Selectors   locate.Selectors
	Description locate.Description
}

// locateAll has Playwright judge every selector of the elements that match css.
func locateAll(t *testing.T, tab playwright.Page, css string) (all []located) {
	t.Helper()
	text, err := tab.Evaluate(`(css) => {`+locate.Source+`
		const locator = createLocator();
		window.tried = locator.query(css);
		return JSON.stringify(tried.map((e) => ({best: e.getAttribute("data-best"), selectors: locator.selectors(e), description: locator.describe(e)})));
	}`, css)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(text.(string)), &all); err != nil {
		t.Fatal(err)
	}
	for i, element := range all {
		for _, selector := range element.Selectors.Texts() {
			if only, err := tab.Locator(selector).EvaluateAll(`(found, i) => found.length === 1 && found[0] === tried[i]`, i); only != true {
				t.Errorf("%s does not match its %s alone: %v", selector, element.Description.Tag, err)
			}
		}
	}
	return all
}

func open(t *testing.T) playwright.Page {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	installed, err := driver.Locate(t.Context())
	must(err)
	must(installed.Install(t.Context(), nil))
	running, err := installed.Start()
	must(err)
	t.Cleanup(func() { _ = running.Stop() })
	browser, err := running.Chromium.Launch(playwright.BrowserTypeLaunchOptions{ExecutablePath: new(os.Getenv(chrome.PathVariable))})
	must(err)
	tab, err := browser.NewPage()
	must(err)
	return tab
}
