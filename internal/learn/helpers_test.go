package learn_test

import (
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app/apptest"
	"apimemcp/internal/testsite"
)

func TestMain(m *testing.M) { testsite.Main(m) }

type object = map[string]any

// fixture is the shared one, to which the files of this package add methods.
type fixture struct{ *apptest.Fixture }

func newFixture(t *testing.T) *fixture { return &fixture{apptest.New(t, access.Config{})} }

var wantText = apptest.WantText
