//go:build slow

package derive_test

import (
	"net/http/httptest"
	"testing"
	"time"

	"apimemcp/internal/access"
	"apimemcp/internal/app/apptest"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/template"
)

func TestRealApplicationsAreAnsweredFromTheirJSON(t *testing.T) {
	const unseen = 20
	for name, start := range map[string]func(testing.TB) testsite.Rendered{
		"swagger": func(testing.TB) testsite.Rendered { return testsite.SwaggerUI() }, "prometheus": testsite.PrometheusTable, "traefik": testsite.TraefikDashboard,
	} {
		t.Run(name, func(t *testing.T) {
			f, app := apptest.New(t, access.Config{}), start(t)
			site := httptest.NewServer(app.Handler)
			defer site.Close()
			began := time.Now()
			optimized := optimize(f, name, app.Script, object{"readySelector": app.Ready}, site.URL+app.Path(0), site.URL+app.Path(1))
			if t.Logf("After %v: %s", time.Since(began).Round(time.Second), optimized.Summary); !optimized.Optimized {
				t.FailNow()
			}
			// Swagger UI draws only a part of a long list, so Chromium must answer for those that are longer than any that was tried.
			var declined []string
			for n := range unseen {
				if meta := compare(f, name, site.URL+app.Path(2+3*n)); meta.Engine != template.Requests {
					declined = append(declined, meta.EngineReason)
				}
			}
			if t.Logf("Chromium answered for %d of %d", len(declined), unseen); len(declined) > unseen/2 {
				t.Error(declined)
			}
		})
	}
}
