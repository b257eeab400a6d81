// Package static runs a script on a page as it was served, in goja over a DOM written in Go.
// It answers exactly as Chromium would, or declines with fault.Unsupported.
package static
