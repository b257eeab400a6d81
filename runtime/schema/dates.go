package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"apimemcp/runtime/fault"
)

// dateExamples has the normal form of each format that is about time.
var dateExamples = map[string]string{"date": "2026-03-04", "time": "14:30:00Z", "date-time": "2026-03-04T14:30:00Z"}

// dateFormat is the format of dateExamples that a schema asks for, or "". One whose
// choices or pattern ask for another spelling has none.
func dateFormat(schema *jsonschema.Schema) string {
	branches := slices.DeleteFunc(slices.Concat(schema.AnyOf, schema.OneOf, schema.AllOf), func(branch *jsonschema.Schema) bool { return branch.Type == "null" })
	if schema.Format == "" && len(branches) == 1 {
		return dateFormat(branches[0])
	}
	example := dateExamples[schema.Format]
	if example == "" || schema.Enum != nil {
		return ""
	}
	if pattern, err := compilePattern(schema.Pattern); err != nil || !pattern.MatchString(example) {
		return ""
	}
	return schema.Format
}

// coerceDate gives a date or a time its normal form. It guesses neither an order, a century nor a zone.
func coerceDate(schema *jsonschema.Schema, value json.RawMessage, path string) (json.RawMessage, error) {
	format, text := dateFormat(schema), TextsOf(value)[0]
	isAllowedNumber := typeOf(value) != "string" && typesOf(schema) != nil
	// An empty default is the author's word that no date is needed.
	if format == "" || isAllowedNumber || (text == "" && string(schema.Default) == `""`) {
		return value, nil
	}
	normal, err := normalDate(format, strings.ToLower(strings.Join(strings.Fields(text), " ")))
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "%s must be a %s, and the value given %w. Write it like %s.", describe(path), format, err, dateExamples[format])
	}
	return json.Marshal(normal)
}

// The spellings are in lower case, and read alike in JavaScript.
const (
	// ClockPattern matches a time at the end of a text: hour, minute, second, fraction, a or p, and zone.
	ClockPattern = `(?:^|,? (?:at )?|t)(\d\d?)(?::(\d\d)(?::(\d\d)([.,]\d+)?)?)? ?(?:([ap])\.?m\.?)? ?(z|utc|gmt|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?)?$`
	// DayPattern matches the three parts of a date, after any day of the week.
	DayPattern = `^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* )?` +
		`(\d+|[a-z]+)(?:st|nd|rd|th)?(?: of)?[-/.,年 ]+(\d+|[a-z]+)(?:st|nd|rd|th)?[-/.,月 ]+(\d+)[.日]?$`
)

var (
	clockPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(ClockPattern) })
	dayPattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(DayPattern) })

	errUnreadable = errors.New("cannot be read as one")
	errImpossible = errors.New("does not exist")
)

func normalDate(format, text string) (string, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		if len(text) != len("20260304") || strings.Contains(text, ".") || (text[:2] != "19" && text[:2] != "20") {
			return "", errors.New("is a bare number, perhaps a spreadsheet's serial number or a timestamp")
		}
		text = text[:4] + "-" + text[4:6] + "-" + text[6:]
	}
	var day, clock string
	var err error
	// A number alone, such as a year, is no time.
	if match := clockPattern().FindStringSubmatch(text); match != nil && match[2]+match[5] != "" {
		if clock, err = normalClock(match); err != nil {
			return "", err
		}
		text = strings.TrimSuffix(text, match[0])
	}
	if format == "time" {
		if clock == "" || text != "" {
			return "", errUnreadable
		}
		return clock, nil
	}
	switch day, err = normalDay(text); {
	case err != nil:
		return "", err
	case format == "date-time" && clock == "":
		return "", errors.New("has no time of day")
	case format == "date-time":
		return day + "T" + clock, nil
	// Spreadsheets add midnight to a date.
	case strings.Trim(clock, "0:.Z") != "":
		return "", errors.New("also has a time of day or a zone")
	}
	return day, nil
}

func normalDay(text string) (string, error) {
	match := dayPattern().FindStringSubmatch(text)
	if match == nil {
		return "", errUnreadable
	}
	year, month, day := match[3], match[1], match[2]
	switch first, second := number(match[1]), number(match[2]); {
	case first >= 0 && len(match[1]) == 4:
		year, month, day = match[1], match[2], match[3]
	case len(year) != 4:
		return "", errors.New("has no year of four digits")
	case second < 0 || first > 12:
		month, day = day, month
	case first > 0 && second > 0 && second <= 12 && first != second:
		return "", errors.New("could have either the day or the month first")
	}
	monthNumber := number(month)
	for named := time.January; named <= time.December; named++ {
		if len(month) >= 3 && strings.HasPrefix(strings.ToLower(named.String()), month) {
			monthNumber = int(named)
		}
	}
	if monthNumber < 0 || number(day) < 0 {
		return "", errUnreadable
	}
	normal := fmt.Sprintf("%s-%02d-%02d", year, monthNumber, number(day))
	if _, err := time.Parse(time.DateOnly, normal); err != nil {
		return "", errImpossible
	}
	return normal, nil
}

// normalClock adds seconds only beside a zone, where RFC 3339 wants them. A form's field may refuse them.
func normalClock(match []string) (string, error) {
	hour, minute, second, half := number(match[1]), cmp.Or(match[2], "00"), match[3], match[5]
	zone := strings.ReplaceAll(strings.TrimLeft(match[6], "zutcgm"), ":", "")
	if zone != "" {
		zone = zone[:3] + ":" + cmp.Or(zone[3:], "00")
	}
	if hour > 23 || minute > "59" || second > "59" || (half != "" && (hour < 1 || hour > 12)) || (zone != "" && (zone[1:3] > "23" || zone[4:] > "59")) {
		return "", errImpossible
	}
	if half != "" {
		hour = hour%12 + 12*strings.Index("ap", half)
	}
	if match[6] != "" {
		second, zone = cmp.Or(second, "00"), cmp.Or(zone, "Z")
	}
	return strings.TrimSuffix(fmt.Sprintf("%02d:%s:%s", hour, minute, second), ":") + strings.Replace(match[4], ",", ".", 1) + zone, nil
}

// number is -1 for a word.
func number(text string) int {
	if value, err := strconv.Atoi(text); err == nil {
		return value
	}
	return -1
}
