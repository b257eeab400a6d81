package queue

import (
	"bytes"
	"encoding/json"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/vault"
)

// Codec writes values as JSON, sealed if they hold a secret.
type Codec struct{ *database.Sealer }

// Pack needs no key unless secret is set.
func (c Codec) Pack(value any, secret bool) ([]byte, error) {
	plain, err := template.JSON(value, "")
	if err != nil {
		return nil, err
	}
	return c.Seal(plain, secret)
}

// Unpack reverses Pack.
func (c Codec) Unpack(packed []byte, value any) error {
	plain, err := c.Open(packed)
	if err != nil {
		return fault.New(fault.Denied, "The secrets of a queued run cannot be opened: %w. Set %s to the same key for every worker and for whoever queues runs.",
			err, vault.KeyVariable)
	}
	// A setting that we would pass over could change the data, or what a run may reach.
	decoder := json.NewDecoder(bytes.NewReader(plain))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value); err != nil {
		return fault.New(fault.Unsupported, "What was queued cannot be read: %w. Give every worker the same version of apimemcp.", err)
	}
	return nil
}

func (c Codec) packResult(result *engine.Result) ([]byte, error) {
	return runs.PackResult(c.Sealer, *result, result.UsedSecrets)
}

func (c Codec) unpackResult(packed []byte) (*engine.Result, error) {
	return runs.UnpackResult(c.Sealer, packed)
}
