package schedule

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// FailBlank turns a scheduled run that found nothing into a failure. With no one watching, a
// page that did not load would otherwise pass for one from which everything was removed.
func FailBlank(result *engine.Result, mayWrite bool) {
	var reason string
	switch missing := result.Meta.SelectMissing; {
	case !result.Success:
		return
	// The site says that the write was made, and a failure would invite another.
	case mayWrite && result.Meta.Status >= http.StatusCreated && result.Meta.Status <= http.StatusNoContent:
		return
	case result.Empty:
		reason = "The run found nothing."
	case len(missing) > 0 && isBlank(template.Decoded(result.Data)):
		reason = "select matched nothing at " + strings.Join(missing, ", ") + "."
	default:
		return
	}
	result.Success, result.ErrorCode = false, fault.NotVerified
	result.Error = reason + " The page may have changed, or may not have loaded."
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
