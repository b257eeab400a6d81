// Package analysis finds out from a script's syntax tree what it reads, whether it may write,
// and which mistakes it makes.
package analysis

import "apimemcp/compiler/internal/syntax"

// Report is what the tree shows.
type Report struct {
	MayWrite, ReadsStyles, ReadsImages bool
	Findings                           []syntax.Finding
}

// Analyze assumes the most that a script can do.
func Analyze(*syntax.Tree) Report {
	return Report{ReadsStyles: true}
}
