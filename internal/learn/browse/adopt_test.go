package browse_test

import (
	"testing"

	"apimemcp/internal/app"
)

func TestAVisitIsNotLostToAClashOfIDs(t *testing.T) {
	t.Parallel()
	var candidate app.Candidate
	candidate.ID, candidate.Requests = "orders", []byte(`[{"url": "http://shop.test/orders"}]`)
	for _, want := range []string{"orders", "orders-2", "orders-3"} {
		adopted, err := shared().Adopt(t.Context(), []app.Candidate{candidate}, app.Adoption{KeepBoth: true})
		if err != nil || adopted.Templates[0].ID != want {
			t.Fatalf("got %+v, %v, want %s", adopted, err, want)
		}
	}
}
