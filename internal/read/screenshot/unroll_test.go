package screenshot_test

import (
	"strings"
	"testing"

	"apimemcp/internal/read/screenshot"
	"apimemcp/internal/testsite"
)

func TestAPageThatScrollsInABoxIsTakenWhole(t *testing.T) {
	const content = `<div style="height: 2900px"></div><div id=end style="height: 100px; background: #00f"></div>`
	for name, page := range map[string]string{
		"the body": `<style>html {height: 100%; overflow: hidden} body {height: 100%; overflow: auto; margin: 0}</style>` + content,
		"a pane below a header": `<body style="margin: 0"><div style="height: 200px"></div><main style="height: 100vh; overflow: auto">` +
			strings.Replace(content, "2900", "2700", 1),
		"slides as high as their pane": `<body style="margin: 0"><main style="height: 100vh; overflow: auto"><div style="height: 100%"></div>` +
			strings.Replace(content, "2900", "2100", 1),
		"a frame": `<body style="margin: 0"><iframe style="display: block; border: 0; width: 100%; height: 100vh" srcdoc='<body style="margin: 0">` +
			content + `'></iframe>`,
		"an application's pane, which fills in on scroll": `<div style="position: fixed; inset: 0; display: flex; flex-direction: column">
			<main style="flex: 1 1 0; overflow: auto" onscroll="end.style.background = '#00f'">` + content + `</main></div><script>end.style.background = ""</script>`,
	} {
		t.Run(name, func(t *testing.T) {
			for _, shot := range take(t, testsite.New(t).Page("/s/box", page), "", screenshot.Request{Widths: []int{375, 1280}}).Screenshots {
				last := shot.Tiles[len(shot.Tiles)-1]
				if shot.ActualDimensions != (screenshot.Size{Width: shot.Viewport.Width, Height: 3000}) || colourAt(t, last, 9, last.Height-9) != "00f" {
					t.Errorf("got %+v", shot.ActualDimensions)
				}
			}
		})
	}
}
