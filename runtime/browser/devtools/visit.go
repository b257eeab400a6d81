package devtools

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/web"
)

// Visit is one run's use of a context. Whatever we know of a run is here, and so is not there for the next.
type Visit struct {
	*browserContext
	// ctx ends with the visit, after which its calls reach nothing.
	ctx      context.Context
	end      context.CancelCauseFunc
	observer backend.Observer

	rules backend.Rules
	// offline is set while we ourselves use the page. No request leaves then, and each document is empty.
	offline     bool
	console     func(line string)
	initScripts []page.ScriptIdentifier
	cookies     []web.Cookie
	// exchanges has the requests that have not ended, and lastTraffic is when one last began or ended.
	exchanges   map[network.RequestID]*exchange
	lastTraffic time.Time
	challenged  map[string]bool
	marks       marks
	uses        cacheUses
}

func newVisit(c *browserContext, observer backend.Observer) *Visit {
	v := &Visit{
		browserContext: c, observer: observer, exchanges: map[network.RequestID]*exchange{}, challenged: map[string]bool{},
		marks: newMarks(), uses: newCacheUses(),
	}
	v.ctx, v.end = context.WithCancelCause(c.browser.Alive())
	return v
}

func (v *Visit) Page() backend.Page {
	return &visitedPage{v.ctx, v, v.firstPage()}
}

func (v *Visit) firstPage() *attachedTarget {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.page
}

func (v *Visit) AddInitScript(source string) error {
	added, err := call(v.ctx, v.firstPage().session, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source})
	v.change(func() {
		if v.initScripts = append(v.initScripts, added.Identifier); err != nil {
			v.marks.isIndelible = true
		}
	})
	return err
}

func (v *Visit) OnConsole(log func(line string)) error {
	v.change(func() { v.console = log })
	return send(v.ctx, v.firstPage().session, runtime.Enable, cdp.Empty{})()
}

func (v *Visit) onConsole(m *message) {
	when(m, runtime.ConsoleAPICalled, func(e *runtime.EventConsoleAPICalled) {
		words := make([]string, len(e.Args))
		for i, argument := range e.Args {
			if words[i] = cmp.Or(argument.Description, string(argument.Value), string(argument.Type)); argument.Type == "string" {
				decode([]byte(argument.Value), &words[i])
			}
		}
		if v.console != nil {
			v.console(strings.Join(words, " "))
		}
	})
}

func (v *Visit) Close() {
	v.end(backend.ErrClosed)
	v.close()
}
