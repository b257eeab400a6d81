package command

import (
	"slices"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// ChoiceFlags are those of RunFlags that choose a run's inputs and its stored login.
func ChoiceFlags() []cli.Flag {
	return slices.DeleteFunc(RunFlags(), func(flag cli.Flag) bool {
		return !slices.Contains([]string{"set", "input", "connection", "saved-cookies"}, flag.Names()[0])
	})
}

// Choices reads ChoiceFlags.
func Choices(c *cli.Context, compiled *template.Template) (request engine.Request, err error) {
	inputs, err := engine.InputsOf(compiled)
	if err != nil {
		return request, err
	}
	if request.Input, err = readInput(c, inputs); err != nil {
		return request, err
	}
	err = readLogin(c, &request)
	return request, err
}
