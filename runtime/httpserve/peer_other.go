//go:build !linux

package httpserve

import "net/http"

// isFromStranger cannot tell on this system.
func isFromStranger(*http.Request) bool { return false }
