//go:build slow

package e2e

import (
	"net/http/httptest"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestARenderedApplicationGivesTheSameDataThroughEveryWayOut(t *testing.T) {
	t.Parallel()
	app, f := testsite.PrometheusTable(t), newFolder(t)
	site := httptest.NewServer(app.Handler)
	defer site.Close()
	samples, unseen := []string{site.URL + app.Path(0), site.URL + app.Path(1)}, site.URL+app.Path(7)
	f.register("series", app.Script, "--ready-selector", app.Ready, "--sample", samples[0], "--sample", samples[1]).says("apimemcp optimize series")
	server := f.serve()
	run := func() reply {
		return server.call("execute_native_extraction", object{"templateId": "series", "targetUrl": unseen})
	}
	run().ok().says(`"engine":"browser"`)
	want := compact(f.cli("run", "series", unseen).ok().stdout)

	server.call("optimize_template", object{"templateId": "series"}).ok().says(`"optimized":true`, "The page's JSON gave Chromium's data")
	answer := run()
	answer.gives(want)
	answer.says(`"engine":"request"`)
	f.run(f.command("node", "apis/series.mjs", unseen)).prints(want)
	f.cli("check", "series").ok()
	f.cli("gen-usage", "--check").ok()

	built := f.cli("build", "series").ok()
	built.says("nothing for pages that fit")
	runner := strings.TrimSpace(built.stdout)
	f.run(f.command(runner, unseen+"&g0.stacked=0")).prints(want)
	f.env = []string{"APIMEMCP_BROWSER=/no/browser", "PATH="}
	f.run(f.command(runner, unseen)).prints(want)
	f.cli("run", "series", unseen).prints(want)
	f.run(f.command(runner, unseen+"&g0.stacked=0")).fails(1, "browser_unavailable", "g0.stacked")
}
