package command

import (
	"slices"
	"testing"

	"apimemcp/runtime/schema"
)

// An input with the name of one of our flags would make its runner panic.
func TestEveryRunFlagIsReserved(t *testing.T) {
	for _, flag := range append(RunFlags(), BrowserFlag()) {
		for _, name := range flag.Names() {
			if !slices.Contains(schema.ReservedFlags, name) {
				t.Errorf("--%s is not in schema.ReservedFlags", name)
			}
		}
	}
}
