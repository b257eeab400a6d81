package list

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"apimemcp/runtime/format"
	"apimemcp/runtime/schema"
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// shortened is how Excel saves a number of twelve digits or more.
	shortened    = lazyPattern(`^\d[.,]\d{1,5}E\+[1-9]\d$`)
	oneGroup     = lazyPattern(`^-?[1-9]\d{0,2}[.,]\d{3}$`)
	decimalComma = lazyPattern(`^-?\d+,\d+$`)
)

type cell struct {
	text string
	// keepsSpaces is set if it is in quotes, in a file that uses them only where they are needed.
	keepsSpaces bool
}

func (c cell) isFilled() bool { return trim(c.text) != "" }

// cellValue undoes what a spreadsheet does to a value, or says why that cannot be done.
func (r *reader) cellValue(input string, cell cell, separator rune) (string, error) {
	if r.Inputs.IsSecret(input) {
		return cell.text, nil
	}
	value := trim(cell.text)
	kind := "string"
	if property := r.Inputs.Properties[input]; property != nil {
		kind = schema.KindOf(property)
	}
	if cell.keepsSpaces && (kind == "string" || kind == "value") {
		value = cell.text
	}
	value, wasGuarded := format.FromText(value)
	// ="007" is how exports keep Excel from dropping the zeros.
	if formula, ok := strings.CutPrefix(value, `="`); ok && !wasGuarded && strings.IndexByte(formula, '"') == len(formula)-1 && formula != "" {
		return formula[:len(formula)-1], nil
	}
	takes := func(kind string) bool {
		property := r.Inputs.Properties[input]
		return property != nil && (property.Type == kind || slices.Contains(property.Types, kind))
	}
	switch numeric := (takes("number") || takes("integer")) && !takes("string"); {
	// A spreadsheet quotes a number only for its comma.
	case !takes("number") && shortened().MatchString(value) && (!cell.keepsSpaces || strings.Contains(value, ",")):
		return "", fmt.Errorf("%s is %s, a long number that a spreadsheet has rounded; format the column as text and enter it again", input, value)
	case !numeric:
	// Where cells are separated by semicolons, a point usually groups thousands.
	case oneGroup().MatchString(value) && (separator == ';' || takes("integer") || strings.Contains(value, ",")):
		return "", fmt.Errorf("%s is %s, which may be thousands or a fraction; write thousands with no separator, or add a 0 to the fraction", input, value)
	case decimalComma().MatchString(value):
		return strings.Replace(value, ",", ".", 1), nil
	}
	return value, nil
}

// columnSums tells a spreadsheet's row of totals from a row whose value is the word "total".
type columnSums []float64

func (sums columnSums) add(cells []cell) error {
	var labelled, addsUp bool
	for i, cell := range cells[:min(len(cells), len(sums))] {
		labelled = labelled || slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, fold(cell.text))
		if number, err := strconv.ParseFloat(strings.Replace(trim(cell.text), ",", ".", 1), 64); err == nil && number != 0 {
			addsUp = addsUp || math.Abs(number-sums[i]) < 0.005
			sums[i] += number
		}
	}
	if labelled && addsUp {
		return errors.New("the row holds the totals of those above; remove it")
	}
	return nil
}
