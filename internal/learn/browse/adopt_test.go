package browse_test

import (
	"testing"

	"apimemcp/internal/learn"
)

func TestAVisitIsNotLostToAClashOfIDs(t *testing.T) {
	t.Parallel()
	var candidate learn.Candidate
	candidate.ID, candidate.Requests = "orders", []byte(`[{"url": "http://shop.test/orders"}]`)
	for _, want := range []string{"orders", "orders-2", "orders-3"} {
		adopted, err := shared().Learn.Adopt(t.Context(), []learn.Candidate{candidate}, learn.Adoption{KeepBoth: true})
		if err != nil || adopted.Templates[0].ID != want {
			t.Fatalf("got %+v, %v, want %s", adopted, err, want)
		}
	}
}
