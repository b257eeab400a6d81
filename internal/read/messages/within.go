package messages

import "apimemcp/runtime/fault"

// Within refuses an argument that is out of range.
func Within(field string, value, least, most int) error {
	if value < least || value > most {
		return Fault(fault.InvalidInput, "shots.range", Values{"Field": field, "Value": value, "Least": least, "Most": most})
	}
	return nil
}
