package read_test

import (
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app/apptest"
	"apimemcp/internal/testsite"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// fixture is the shared one, to which the files of this package add methods.
type fixture struct{ *apptest.Fixture }

func newFixture(t *testing.T, config access.Config) *fixture { return &fixture{apptest.New(t, config)} }

var wantText = apptest.WantText
