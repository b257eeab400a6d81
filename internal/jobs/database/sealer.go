package database

import (
	"bytes"
	"sync/atomic"

	"apimemcp/runtime/vault"
)

// ageHeader starts whatever is sealed, and nothing else that we store.
var ageHeader = []byte("age-encryption.org/")

// IsSealed reports whether stored bytes need the key.
func IsSealed(stored []byte) bool { return bytes.HasPrefix(stored, ageHeader) }

// Sealer seals the secrets of runs, schedules and the queue with a vault's key, which it finds on first need.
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

// Seal returns plain as it is, unless it is secret.
func (s *Sealer) Seal(plain []byte, secret bool) ([]byte, error) {
	if !secret {
		return plain, nil
	}
	key, err := s.findKey()
	if err != nil {
		return nil, err
	}
	return key.Seal(plain)
}

// Open reverses Seal.
func (s *Sealer) Open(stored []byte) ([]byte, error) {
	if !IsSealed(stored) {
		return stored, nil
	}
	key, err := s.findKey()
	if err != nil {
		return nil, err
	}
	plain, err := key.Open(stored)
	if err != nil {
		// The key may be put right while we run.
		s.key.Store(nil)
	}
	return plain, err
}
