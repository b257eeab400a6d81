package schema

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// WithoutSecrets is the part of an input that may be shown, or nil if there is none.
func (in Inputs) WithoutSecrets(input json.RawMessage) json.RawMessage {
	var members []string
	for name, value := range gjson.ParseBytes(input).ForEach {
		if !in.IsSecret(name.Str) {
			members = append(members, name.Raw+":"+value.Raw)
		}
	}
	if members == nil {
		return nil
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}
