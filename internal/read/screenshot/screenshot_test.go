package screenshot_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	_ "image/jpeg"
	_ "image/png"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"apimemcp/internal/read/screenshot"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func TestMain(m *testing.M) { testsite.Main(m) }

var runs = sync.OnceValue(func() *engine.Engine {
	return engine.New(engine.Options{Browser: browser.Options{Executable: os.Getenv(chrome.PathVariable)}})
})

// byScript is red if it loaded narrow and blue if wide, whatever happens to the viewport later.
const byScript = `<script>document.documentElement.style.background = innerWidth < 600 ? "#f00" : "#00f"</script>`

func try(t *testing.T, address, actions string, request screenshot.Request) (*screenshot.Result, error) {
	request.URL = address
	if request.Format == "" {
		request.Format, request.WaitFor = "png", "load"
	}
	if err := json.Unmarshal([]byte("["+actions+"]"), &request.Actions); err != nil {
		t.Fatal(err)
	}
	return screenshot.Take(t.Context(), runs(), request, slog.New(slog.NewTextHandler(t.Output(), nil)))
}

func take(t *testing.T, address, actions string, request screenshot.Request) *screenshot.Result {
	t.Helper()
	result, err := try(t, address, actions, request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// colourAt names a pixel's colour in three hex digits, each 0 or f.
func colourAt(t *testing.T, tile *screenshot.Tile, x, y int) string {
	t.Helper()
	picture, _, err := image.Decode(bytes.NewReader(tile.Image))
	if err != nil || picture.Bounds() != image.Rect(0, 0, tile.Width, tile.Height) {
		t.Fatalf("the tile of %v is no such image: %v", tile.Size, err)
	}
	pixel := color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)
	return fmt.Sprintf("%x%x%x", pixel.R/128*15, pixel.G/128*15, pixel.B/128*15)
}

func wantColours(t *testing.T, result *screenshot.Result, want ...string) {
	t.Helper()
	var got []string
	for _, shot := range result.Screenshots {
		got = append(got, colourAt(t, shot.Tiles[0], 300, 700))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v; warnings: %q", got, want, result.Warnings)
	}
}

func TestLayoutChosenAtLoad(t *testing.T) {
	t.Parallel()
	address := testsite.New(t).Page("/layout", byScript+`<title>Hello</title><img src="/absent.png"><script>null.x</script>`)
	result := take(t, address, "", screenshot.Request{Format: "jpeg"})
	wantColours(t, result, "f00", "00f", "00f")
	if shot := result.Screenshots[1]; shot.ActualDimensions != (screenshot.Size{Width: 768, Height: 800}) || shot.Title != "Hello" ||
		len(result.Diagnostics) != 2 {
		t.Errorf("got %+v with %+v", shot, result.Diagnostics)
	}
}

func TestStillPageIsLoadedOnce(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	address := site.Page("/still", `<style>html { background: #00f } @media (width < 600px) { html { background: #f00 } }</style>
<script>document.title = "Still"; console.error("Noted")</script>`+strings.Repeat("Words that wrap. ", 500))
	result := take(t, address, "", screenshot.Request{Format: "png"})
	wantColours(t, result, "f00", "00f", "00f")
	if loads := len(site.Requests("/still")); loads != 1 || len(result.Diagnostics) != 1 {
		t.Errorf("loaded %d times, with %v", loads, result.Diagnostics)
	}
	if fresh := take(t, address, "", screenshot.Request{Widths: []int{375}}); !bytes.Equal(fresh.Screenshots[0].Tiles[0].Image,
		result.Screenshots[0].Tiles[0].Image) {
		t.Error("the resized page differs from one loaded at that width")
	}
}

func TestPageThatResizingWouldFalsifyIsLoadedAtEachWidth(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	for name, colour := range map[string]string{"red": "#f00", "blue": "#00f"} {
		site.Mux.HandleFunc("/"+name+".svg", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "image/svg+xml")
			fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="400" height="800"><rect width="400" height="800" fill="%s"/></svg>`, colour)
		})
	}
	site.Page("/measure", `<script>(function tell() { innerWidth ? parent.postMessage(innerWidth < 600, "*") : setTimeout(tell) })()</script>`)
	const paint = `<script>const paint = (narrow) => document.documentElement.style.background = narrow ? "#f00" : "#00f"</script><body>`
	for name, page := range map[string]string{
		"query": paint + `<script>paint(matchMedia("(width < 600px)").matches)</script>`,
		"timer": paint + `<script>setTimeout(() => paint(document.body.offsetWidth < 600), 100)</script>`,
		"frame": paint + `<iframe style="width: 100%" srcdoc="<script>parent.eval('paint(' + (innerWidth < 600) + ')')</script>"></iframe>`,
		"foreign": paint + `<iframe style="width: 100%" src="` + site.At("localhost") +
			`/measure"></iframe><script>onmessage = ({ data }) => paint(data)</script>`,
		"srcset":     `<img srcset="/red.svg 400w, /blue.svg 1280w" width=400 height=800>`,
		"transition": `<style>html { background: #00f; transition: background 99s } @media (width < 600px) { html { background: #f00 } }</style>`,
	} {
		wantColours(t, take(t, site.Page("/falsified/"+name, page), "", screenshot.Request{Widths: []int{375, 1280}, Format: "png"}), "f00", "00f")
	}
}

func TestActionSentAsAnImageIsSentOnce(t *testing.T) {
	t.Parallel()
	for name, address := range map[string]string{"plain": `'/vote'`, "nonce": `'/vote?' + Math.random()`, "pixel": `'/vote?pixel=' + Math.random()`} {
		site := testsite.New(t)
		site.Mux.HandleFunc("/vote", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("pixel") {
				_ = gif.Encode(w, image.NewPaletted(image.Rect(0, 0, 1, 1), color.Palette{color.Black}), nil)
			} else {
				fmt.Fprint(w, "counted")
			}
		})
		page := site.Page("/ballot", byScript+`<button onclick="new Image().src = `+address+`">Vote</button>`)
		result := take(t, page, `{"type": "click", "selector": "button"}`, screenshot.Request{Widths: []int{375, 1280}})
		if wantColours(t, result, "f00", "00f"); len(site.Requests("/vote")) != 1 {
			t.Errorf("%s: voted %d times", name, len(site.Requests("/vote")))
		}
	}
}

func TestTallPageIsTiledWithItsLazyContent(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Mux.HandleFunc("/green.svg", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/svg+xml")
		fmt.Fprint(w, `<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"><rect width="99" height="99" fill="#0f0"/></svg>`)
	})
	address := site.Page("/tall", `<style>body { margin: 0; height: 20000px } img { position: absolute; width: 99px; height: 99px }</style>
<img id=observed style="top: 4000px"><img id=debounced style="top: 12000px"><img loading=lazy src="/green.svg?native" style="top: 19900px">
<script>
new IntersectionObserver(([entry]) => entry.isIntersecting && (observed.src = "/green.svg?observed")).observe(observed);
let timer;
onscroll = () => {
  clearTimeout(timer);
  if (scrollY > 10000 && scrollY < 14000) timer = setTimeout(() => Math.abs(scrollY - 12000) <= 800 && (debounced.src = "/green.svg?debounced"), 100);
};
</script>`)
	result := take(t, address, "", screenshot.Request{Widths: []int{375}})
	var got []string
	for i, tile := range result.Screenshots[0].Tiles {
		got = append(got, fmt.Sprint(tile.Top, tile.Height, " ", colourAt(t, tile, 50, []int{4050, 4050, 3950}[i])))
	}
	if want := []string{"0 8000 0f0", "8000 8000 0f0", "16000 4000 0f0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachKindOfLazinessIsNoticed(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	const show = `(far.style.background = "#0f0")`
	for name, page := range map[string]string{
		"observer": `<script>new IntersectionObserver(([entry]) => entry.isIntersecting && ` + show + `).observe(far)</script>`,
		"listener": `<script>addEventListener("scroll", () => ` + show + `)</script>`,
		"poll":     `<script>(function poll() { scrollY > 0 ? ` + show + ` : requestAnimationFrame(poll) })()</script>`,
		"css":      `<style>#far { content-visibility: auto } p { margin: 0; height: 99px; background: #0f0 }</style>`,
	} {
		address := site.Page("/lazy/"+name, `<div id=far style="position: absolute; top: 5000px; width: 99px; height: 99px"><p></p></div>`+page)
		if got := colourAt(t, take(t, address, "", screenshot.Request{Widths: []int{200}}).Screenshots[0].Tiles[0], 50, 5050); got != "0f0" {
			t.Errorf("%s: the colour is %s", name, got)
		}
	}
}

func TestFormIsSubmittedOnce(t *testing.T) {
	t.Parallel()
	for name, form := range map[string]string{
		"post":    `<form method=post action=/order>`,
		"get":     `<form action=/order>`,
		"fetch":   `<form onsubmit="fetch('/order', {method: 'POST', body: Math.random()}).then(r => r.text()).then(text => document.write(text)); return false">`,
		"new tab": `<form method=post action=/order target=_blank>`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := testsite.New(t)
			site.Mux.Handle("/order", http.RedirectHandler("/thanks", http.StatusSeeOther))
			site.Page("/thanks", byScript)
			address := site.Page("/order-form", form+`<input name=q><button>Order</button></form>`)
			result := take(t, address, `{"type": "type", "selector": "input", "text": "tea"}, {"type": "click", "selector": "button"}`, screenshot.Request{})
			if orders := len(site.Requests("/order")); orders != 1 {
				t.Errorf("submitted %d times", orders)
			}
			if name != "new tab" {
				wantColours(t, result, "f00", "00f", "00f")
			} else if len(result.Warnings) != 2 || !strings.Contains(result.Warnings[0], "resized") || result.Screenshots[0].Tiles[0].Width != 375 {
				t.Errorf("got %q, %+v", result.Warnings, result.Screenshots[0])
			}
		})
	}
}

func TestActionsAndSelector(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Page("/controls", `<body style="height: 3000px"><input id=a value=old><input id=b value=x><select><option>1<option value=two>2</select>
<p onmouseenter="hovered = true">hover</p><button onclick="setTimeout(() => box.hidden = false, 50); `+
		`document.title = [a.value, b.value, document.querySelector('select').value, hovered, seen, document.cookie]">Go</button>
<div id=box hidden style="position: absolute; top: 2000px; width: 200px; height: 100px; background: #0f0"></div><script>var seen = 0; `+
		`onscroll = () => seen = scrollY === 123 || seen</script>`)
	result := take(t, site.Page("/first", "first"),
		`{"type": "navigate", "url": "/controls"}, {"type": "clear", "selector": "#a"}, {"type": "type", "selector": "#b", "text": "{y}"},
{"type": "select", "selector": "select", "value": "two"}, {"type": "scroll", "x": 0, "y": 123}, {"type": "hover", "selector": "p"}, {"type": "wait", `+
			`"duration": 1},
{"type": "click", "selector": "button"}, {"type": "waitForElement", "selector": "#box"}`,
		screenshot.Request{Widths: []int{500}, Selector: "#box", MaxWidth: 150, SetCookies: []screenshot.Cookie{{Name: "c", Value: "1"}}})
	shot := result.Screenshots[0]
	if tile := shot.Tiles[0]; shot.Title != ",x{y},two,true,true,c=1" || tile.Size != (screenshot.Size{Width: 150, Height: 100}) ||
		colourAt(t, tile, 0, 99) != "0f0" || result.Steps[8].Step != 9 {
		t.Errorf("got %+v, %v, %v", shot, tile.Size, result.Steps)
	}
}

func TestBadSelectorIsNamed(t *testing.T) {
	t.Parallel()
	_, err := try(t, testsite.New(t).Page("/plain", "<p>"), "", screenshot.Request{Widths: []int{375}, Selector: "p["})
	if fault.CodeOf(err) != fault.InvalidInput {
		t.Errorf("got %v", err)
	}
}

func TestErrorPageIsShownAndNamed(t *testing.T) {
	t.Parallel()
	result := take(t, testsite.New(t).URL+"/no/such/page", "", screenshot.Request{Widths: []int{375}})
	if result.Screenshots[0].Status != 404 || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "HTTP 404") {
		t.Errorf("got %+v", result)
	}
}

func TestBadRequestsSendNothing(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	for want, bad := range map[string]struct {
		actions string
		screenshot.Request
	}{
		"actions[1].selector is missing": {actions: `{"type": "wait"}, {"type": "click"}`},
		"actions[0].text is missing":     {actions: `{"type": "type", "selector": "a"}`},
		`actions[0].type is "fill"`:      {actions: `{"type": "fill", "selector": "a"}`},
		"width is 0":                     {Request: screenshot.Request{Widths: []int{0}}},
		"quality is 0":                   {Request: screenshot.Request{Quality: new(0)}},
		`imageFormat is "gif"`:           {Request: screenshot.Request{Format: "gif"}},
		"Cookie 1 is not":                {Request: screenshot.Request{SetCookies: []screenshot.Cookie{{Name: "a", Value: "b;c"}}}},
	} {
		if _, err := try(t, site.URL+"/x", bad.actions, bad.Request); fault.CodeOf(err) != fault.InvalidInput || !strings.Contains(err.Error(), want) ||
			site.Requests("/x") != nil {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSpillKeepsTheTopOfEveryShot(t *testing.T) {
	result := &screenshot.Result{Format: "png"}
	for _, width := range []int{1, 2} {
		result.Screenshots = append(result.Screenshots, &screenshot.Shot{Viewport: screenshot.Size{Width: width}, Tiles: []*screenshot.Tile{{Bytes: 3}, {Bytes: 3}}})
	}
	saved, err := result.Spill(9, func(suffix string, _ []byte) (string, error) { return suffix, nil })
	if file := result.Screenshots[1].Tiles[1].File; saved != 1 || err != nil || file != "-2-2.png" {
		t.Errorf("saved %d as %q: %v", saved, file, err)
	}
}
