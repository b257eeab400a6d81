package queue

import (
	"bytes"
	"encoding/json"
	"sync/atomic"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/vault"
)

// Sealer writes values as JSON objects, sealed with the vault's key if they hold a secret.
type Sealer struct {
	Vault *vault.Vault
	key   atomic.Pointer[vault.Key]
}

func (s *Sealer) findKey() (*vault.Key, error) {
	if key := s.key.Load(); key != nil {
		return key, nil
	}
	key, err := s.Vault.Key()
	if err == nil {
		s.key.Store(key)
	}
	return key, err
}

// Pack needs no key unless secret is set.
func (s *Sealer) Pack(value any, secret bool) ([]byte, error) {
	plain, err := template.JSON(value, "")
	if err != nil || !secret {
		return plain, err
	}
	key, err := s.findKey()
	if err != nil {
		return nil, err
	}
	return key.Seal(plain)
}

// Unpack reverses Pack.
func (s *Sealer) Unpack(packed []byte, value any) error {
	if !bytes.HasPrefix(packed, []byte("{")) {
		key, err := s.findKey()
		if err == nil {
			packed, err = key.Open(packed)
		}
		if err != nil {
			// The key may be put right while we run.
			s.key.Store(nil)
			return fault.New(fault.Denied, "The secrets of a queued run cannot be opened: %w. Set %s to the same key for every worker and for whoever queues runs.", err, vault.KeyVariable)
		}
	}
	// A setting that we would pass over could change the data, or what a run may reach.
	decoder := json.NewDecoder(bytes.NewReader(packed))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value); err != nil {
		return fault.New(fault.Unsupported, "What was queued cannot be read: %w. Give every worker the same version of apimemcp.", err)
	}
	return nil
}

// packedResult adds what a Result leaves out of its JSON.
type packedResult struct {
	engine.Result
	IsEmpty, IsPrivate bool `json:",omitempty"`
}

func (s *Sealer) packResult(result *engine.Result) ([]byte, error) {
	return s.Pack(packedResult{*result, result.Empty, result.UsedSecrets}, result.UsedSecrets)
}

func (s *Sealer) unpackResult(packed []byte) (*engine.Result, error) {
	var stored packedResult
	err := s.Unpack(packed, &stored)
	stored.Empty, stored.UsedSecrets = stored.IsEmpty, stored.IsPrivate
	return &stored.Result, err
}
