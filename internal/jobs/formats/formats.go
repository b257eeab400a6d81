// Package formats gives outfile the formats that are too heavy for runners: Parquet and SQLite.
package formats

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/format"
	"apimemcp/runtime/outfile"
)

func init() {
	outfile.Register(".parquet", outfile.Format{Open: openParquet})
	outfile.Register(".sqlite", outfile.Format{Open: openSQLite, HasKeys: true})
}

// valueOf is nil, a bool, an int64, a float64 or a string. A number that neither type holds keeps its digits as a string.
func valueOf(cell format.Cell) any {
	switch cell.Type {
	case gjson.Null:
		return nil
	case gjson.True, gjson.False:
		return cell.Type == gjson.True
	case gjson.Number:
		if whole, err := strconv.ParseInt(cell.Text, 10, 64); err == nil {
			return whole
		}
		if number, err := strconv.ParseFloat(cell.Text, 64); err == nil && strings.ContainsAny(cell.Text, ".eE") {
			return number
		}
	}
	return cell.Text
}
