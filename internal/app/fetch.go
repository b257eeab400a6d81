package app

import "apimemcp/runtime/engine"

// reading is what the reading tools remember between calls.
type reading struct {
	debugLogs *debugLogs
}

func newReading(*engine.Engine) reading {
	return reading{debugLogs: newDebugLogs()}
}
