// Package vault keeps secrets in a folder, each in a file that is sealed with a key from
// outside that folder. Several processes may use one vault at once.
package vault

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
)

const extension = ".age"

// Vault is safe for concurrent use.
type Vault struct {
	dir string
	key atomic.Pointer[Key]
}

// Open touches nothing on disk. A folder that does not exist is an empty vault.
func Open(dir string) *Vault {
	return &Vault{dir: dir}
}

// Key returns the key that opens this vault. If the user has none and the vault is empty, it makes one.
func (v *Vault) Key() (*Key, error) {
	files, err := v.files("")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		// A file that is damaged, or was just deleted, says nothing about the key.
		if _, err := v.read(file); err == nil || errors.As(err, new(keyError)) {
			return v.key.Load(), err
		}
	}
	key, err := findKey()
	if errors.Is(err, fs.ErrNotExist) {
		return createKey()
	}
	return key, err
}

// keyError is a key that is missing, malformed or wrong.
type keyError struct {
	dir   string
	cause error
}

func (e keyError) Unwrap() error { return e.cause }

func (e keyError) Error() string {
	return fmt.Sprintf("The vault %s cannot be opened: %v. Nothing was changed. Put its key back or set %s; "+
		"if the key is lost for good, move that folder away and save the logins again.", e.dir, e.cause, KeyVariable)
}

func (v *Vault) read(file string) ([]byte, error) {
	sealed, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	key := v.key.Load()
	if key == nil {
		if key, err = findKey(); errors.Is(err, fs.ErrNotExist) {
			return nil, keyError{v.dir, fmt.Errorf("its key is missing (%v)", err)} //nolint:errorlint // It is not the secret that is absent.
		} else if err != nil {
			return nil, keyError{v.dir, err}
		}
	}
	plain, err := key.Open(sealed)
	if errors.Is(err, ErrWrongKey) {
		v.key.Store(nil)
		return nil, keyError{v.dir, fmt.Errorf("it was %w", err)}
	} else if err != nil {
		return nil, fmt.Errorf("%s is damaged; delete it and save that secret again", file)
	}
	v.key.Store(key)
	return plain, nil
}

// files lists the sealed files whose kind is this, or all of them.
func (v *Vault) files(kind string) ([]string, error) {
	entries, err := os.ReadDir(v.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []string
	for _, entry := range entries {
		if match, _ := filepath.Match(kind+"*"+extension, entry.Name()); match {
			files = append(files, filepath.Join(v.dir, entry.Name()))
		}
	}
	return files, err
}

// Shelf is the secrets of one kind, by name. T is stored as JSON.
type Shelf[T any] struct {
	Vault *Vault
	// Kind is a lower-case word.
	Kind string
}

// file hashes the name, which may be of any length and hold any character.
func (s Shelf[T]) file(name string) string {
	hash := sha256.Sum256([]byte(name))
	return filepath.Join(s.Vault.dir, fmt.Sprintf("%s-%x%s", s.Kind, hash[:12], extension))
}

func (s Shelf[T]) load(file string) (secret *T, plain []byte, err error) {
	if plain, err = s.Vault.read(file); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	err = json.Unmarshal(plain, &secret)
	return secret, plain, err
}

// Get returns nil if there is no such secret, for which it needs no key.
func (s Shelf[T]) Get(name string) (*T, error) {
	secret, _, err := s.load(s.file(name))
	return secret, err
}

// All returns the secrets that can be opened, in no order, and the first failure.
func (s Shelf[T]) All() ([]T, error) {
	files, failure := s.Vault.files(s.Kind + "-")
	var all []T
	for _, file := range files {
		if secret, _, err := s.load(file); secret != nil {
			all = append(all, *secret)
		} else if failure == nil {
			failure = err
		}
	}
	return all, failure
}

// Put stores a secret in place of any other of that name.
func (s Shelf[T]) Put(name string, secret T) error {
	return s.Update(name, func(*T) *T { return &secret })
}

// Update stores what change makes of a secret, while no other process writes. change is given
// nil if there is none, and returns nil to leave things as they are.
func (s Shelf[T]) Update(name string, change func(*T) *T) error {
	return s.Vault.locked(func() error {
		secret, before, err := s.load(s.file(name))
		if err != nil {
			return err
		}
		if secret = change(secret); secret == nil {
			return nil
		}
		plain, err := json.Marshal(secret)
		if err != nil || bytes.Equal(plain, before) {
			return err
		}
		key := s.Vault.key.Load()
		if before == nil || key == nil {
			if key, err = s.Vault.Key(); err != nil {
				return err
			}
		}
		sealed, err := key.Seal(plain)
		if err != nil {
			return err
		}
		return writeFile(s.file(name), sealed)
	})
}

// Delete reports whether there was such a secret. It needs no key.
func (s Shelf[T]) Delete(name string) (found bool, err error) {
	if _, err := os.Stat(s.file(name)); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, s.Vault.locked(func() error { return os.RemoveAll(s.file(name)) })
}

func (v *Vault) locked(work func() error) error {
	return locked(filepath.Join(v.dir, "lock"), work)
}
