package backend

import (
	"encoding/json"
	"time"

	"apimemcp/runtime/script"
	"apimemcp/runtime/web"
)

// StoragePatience bounds the wait for a page that is busy or shows a dialog.
const StoragePatience = 2 * time.Second

// ReadStorage is the expression for a promise of a page's storage.
var ReadStorage = "(" + script.Storage + ")().read()"

// FillStorage is the expression for a promise to put storage into a page of its origin.
func FillStorage(storage web.Storage) string {
	text, _ := json.Marshal(storage) // It is all texts.
	return "(" + script.Storage + ")().fill(" + string(text) + ")"
}

// ParseStorage reads the value of ReadStorage. It gives nothing if that is not of the page at the address.
func ParseStorage(value any, address string) []web.Storage {
	text, _ := value.(string)
	var storage web.Storage
	if shown, err := web.ParseURL(address); err == nil && json.Unmarshal([]byte(text), &storage) == nil && storage.Origin == web.Origin(shown) {
		return []web.Storage{storage}
	}
	return nil
}
