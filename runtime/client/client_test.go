package client

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"apimemcp/internal/testsite"
)

func TestDataFitsItsTypeExactlyOrFails(t *testing.T) {
	type row struct {
		ID    float64           `json:"id,omitzero"`
		Whole *int64            `json:"whole,omitzero"`
		Text  string            `json:"text,omitzero"`
		Rows  map[string][]*row `json:"rows,omitzero"`
		Any   any               `json:"any,omitzero"`
	}
	for text, want := range map[string]string{
		`{"id":9007199254740993}`: "id: a float64 would round 9007199254740993",
		`{"id":9007199254740992,"whole":9007199254740993,"other":9007199254740995}`: `{"id":9007199254740992,"whole":9007199254740993}`,
		`{"id":0.12345678901234567891,"any":[9007199254740993]}`:                    `{"id":0.12345678901234568,"any":[9007199254740993]}`,
		`{"text":"right","Text":"wrong","whole":2.0}`:                               `{"whole":2,"text":"right"}`,
		`{"rows":{"a":[null,{"whole":0}],"b":[]},"whole":null}`:                     `{"rows":{"a":[null,{"whole":0}],"b":[]}}`,
		`{"rows":{"a":[{"whole":2.5}]}}`:                                            "rows: whole: json: cannot unmarshal number 2.5 into Go value of type int64",
	} {
		data, err := decode[row]([]byte(text))
		got, _ := json.Marshal(data)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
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
