package cli

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/command"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// placeholder finds the first word in capitals, which stands for a flag's value.
var placeholder = regexp.MustCompile(`\b([A-Z]{3,})\b(.*)`)

// settingFlags are the flags that the tags of template.Settings declare.
func settingFlags() (flags []cli.Flag) {
	for _, setting := range new(template.Settings).All() {
		name, usage, ok := strings.Cut(setting.Tag.Get("flag"), ": ")
		if !ok {
			continue
		}
		usage = placeholder.ReplaceAllString(usage, "`$1`$2")
		switch setting.Value.Interface().(type) {
		case bool:
			flags = append(flags, switchFlag(name, usage))
		case []string, []int:
			flags = append(flags, &cli.StringSliceFlag{Name: name, Usage: usage})
		default:
			flags = append(flags, &cli.StringFlag{Name: name, Usage: usage, TakesFile: strings.HasPrefix(usage, "`JSON`")})
		}
	}
	return flags
}

// readSettings fills in those whose flags were given, and returns their names.
func readSettings(c *cli.Context, settings *template.Settings) (given []string, err error) {
	for _, setting := range settings.All() {
		if flag, _, ok := strings.Cut(setting.Tag.Get("flag"), ": "); ok && c.IsSet(flag) {
			if err := readSetting(c, flag, setting); err != nil {
				return nil, err
			}
			given = append(given, setting.Name)
		}
	}
	return given, nil
}

func readSetting(c *cli.Context, flag string, setting template.Setting) (err error) {
	value := setting.Value
	if value.Kind() == reflect.String {
		value.SetString(c.String(flag))
		return nil
	}
	switch target := value.Addr().Interface().(type) {
	case *bool:
		*target = c.Bool(flag)
	case *[]string:
		*target = strings.Fields(strings.Join(c.StringSlice(flag), " "))
	case *[]int:
		*target, err = command.Numbers(c, flag)
	case *int:
		if !strings.HasSuffix(setting.Name, "Ms") {
			if *target, err = strconv.Atoi(cmp.Or(c.String(flag), "0")); err != nil {
				return command.Usage(c, "--%s takes a number, not %q", flag, c.String(flag))
			}
			return nil
		}
		duration, err := command.Duration(c, flag)
		*target = int(duration.Milliseconds())
		return err
	default:
		text, err := readJSON(c, flag)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(text, target); err != nil {
			return fault.New(fault.InvalidInput, "A setting has the wrong type: --%s: %w.", flag, err)
		}
	}
	return err
}
