package client

import (
	"context"
	"errors"
	"testing"

	"apimemcp/internal/testsite"
)

func TestNoIntegerIsRounded(t *testing.T) {
	type row struct {
		ID    float64 `json:"id"`
		Whole int64   `json:"whole"`
		Text  string  `json:"text"`
	}
	for text, fits := range map[string]bool{
		`{"id":9007199254740993}`: false,
		`{"id":9007199254740992,"whole":9007199254740993,"other":9007199254740995}`: true,
		`{"id":0.12345678901234567891,"text":"&12345678901234567"}`:                 true,
	} {
		if _, err := decode[row]([]byte(text)); (err == nil) != fits {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestACancelledCallHasTheContextsError(t *testing.T) {
	c := New(Config{Workspace: t.TempDir()})
	defer c.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	const definition = `{"templateId": "a", "domainPattern": "127.0.0.1", "engine": "static", "Script": {"Code": "async function () { return 1 }"}}`
	_, err := run[int](ctx, c, "a", definition, testsite.New(t).URL, nil, nil)
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Code != "cancelled" || !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
