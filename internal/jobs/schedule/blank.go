package schedule

import (
	"maps"
	"slices"
	"strings"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// FailBlank turns a scheduled run whose select matched nothing into a failure. With no one watching, a
// path that is gone would otherwise pass for data from which everything was removed.
func FailBlank(result *engine.Result) {
	if missing := result.Meta.SelectMissing; result.Success && len(missing) > 0 && !result.Empty && isBlank(template.Decoded(result.Data)) {
		result.Success, result.ErrorCode = false, fault.NotVerified
		result.Error = "select matched nothing at " + strings.Join(missing, ", ") + ". The page may have changed."
	}
}

func isBlank(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value) == ""
	case map[string]any:
		return isBlank(slices.Collect(maps.Values(value)))
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isBlank(item) })
	}
	return value == nil
}
