package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/runtime/command"
	"apimemcp/runtime/fault"
)

// isTask tells words from a URL and from an id, which in a manifest that was written by hand may have spaces too.
func isTask(a *app.App, argument string) bool {
	first, _, _ := strings.Cut(argument, " ")
	if strings.Contains(first, "://") || !strings.ContainsFunc(argument, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII }) {
		return false
	}
	_, _, err := a.Workspace.Load(argument)
	return fault.CodeOf(catalog.Missing(argument, err)) == fault.NoTemplate
}

// resolveTask returns the arguments of the run that a task means, and adds the task's inputs to --set.
func resolveTask(c *cli.Context, a *app.App, task string, urls []string) ([]string, error) {
	given, err := command.Input(c)
	if err != nil {
		return nil, err
	}
	chosen, err := a.Catalog.ChooseForTask(task, cmp.Or(urls...), given)
	if err != nil {
		return nil, err
	}
	note := []byte("Running " + chosen.ID)
	for _, name := range slices.Sorted(maps.Keys(chosen.Input)) {
		note = fmt.Appendf(note, " --set %s=%q", name, chosen.Input[name])
		if err := c.Set("set", name+"="+chosen.Input[name]); err != nil {
			return nil, err
		}
	}
	printNotes(c, []string{string(note)})
	if chosen.Warning != "" {
		command.PrintWarnings(c, []string{chosen.Warning})
	}
	return slices.Concat([]string{chosen.ID}, strings.Fields(chosen.URL), urls), nil
}
