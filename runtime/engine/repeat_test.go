package engine_test

import (
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestARepeatThatCouldNotAskForItsDataFails(t *testing.T) {
	t.Parallel()
	page := testsite.New(t).Page("/posted",
		`<p></p><script>fetch("/orders", {method: "POST"}).then(() => (document.querySelector("p").textContent = "tea"))</script>`)
	compiled := compile(t, template.Settings{}, `document.querySelector("p").textContent`)
	wantData(t, shared().Run(t.Context(), compiled, engine.Request{URL: page}), `"tea"`)
	wantFailure(t, shared().Run(t.Context(), compiled, engine.Request{URL: page, Repeat: true}), fault.Denied, "automatic repeat")
}
