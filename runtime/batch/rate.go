package batch

import "apimemcp/runtime/fault"

// CheckHostRate keeps a slip from lifting the limit.
func CheckHostRate(rate *float64) error {
	if rate != nil && *rate < 0 {
		return fault.New(fault.InvalidInput, "The host rate must be positive, or 0 for no limit.")
	}
	return nil
}
