package vault

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"
)

// KeyVariable names the environment variable that holds the key, or the path of a file with it.
const KeyVariable = "APIMEMCP_VAULT_KEY"

// ErrWrongKey is wrapped by the failure to open what another key sealed.
var ErrWrongKey = errors.New("sealed with another key")

// Key seals and opens secrets. It is an age X25519 identity, so `age -d -i` opens them too.
type Key struct {
	identity *age.X25519Identity
	// source says where the key was found.
	source string
}

// Seal encrypts plain.
func (k *Key) Seal(plain []byte) ([]byte, error) {
	var sealed bytes.Buffer
	writer, err := age.Encrypt(&sealed, k.identity.Recipient())
	if err != nil {
		return nil, err
	}
	_, err = writer.Write(plain)
	err = errors.Join(err, writer.Close())
	return sealed.Bytes(), err
}

// Open reverses Seal.
func (k *Key) Open(sealed []byte) ([]byte, error) {
	reader, err := age.Decrypt(bytes.NewReader(sealed), k.identity)
	if _, ok := errors.AsType[*age.NoIdentityMatchError](err); ok {
		return nil, fmt.Errorf("%w than the one in %s", ErrWrongKey, k.source)
	} else if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

// keyPath is the file that holds the key, unless the environment holds the key itself.
func keyPath() (string, error) {
	if named := strings.TrimSpace(os.Getenv(KeyVariable)); named != "" {
		// Anything else may be a mangled key, which no message should quote.
		if !filepath.IsAbs(named) {
			return "", fmt.Errorf("%s must be an age key (AGE-SECRET-KEY-1…) or the absolute path of a key file", KeyVariable)
		}
		return named, nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for the vault's key: %w; set %s", err, KeyVariable)
	}
	return filepath.Join(config, "apimemcp", "vault.key"), nil
}

// findKey fails with fs.ErrNotExist if there is no key yet.
func findKey() (*Key, error) {
	if text := os.Getenv(KeyVariable); strings.Contains(text, "AGE-SECRET-KEY-") {
		return parseKey([]byte(text), KeyVariable)
	}
	path, err := keyPath()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseKey(text, path)
}

func parseKey(text []byte, source string) (*Key, error) {
	// The parser's own errors quote parts of the key.
	identities, _ := age.ParseIdentities(bytes.NewReader(bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))))
	if len(identities) == 1 {
		if identity, ok := identities[0].(*age.X25519Identity); ok {
			return &Key{identity: identity, source: source}, nil
		}
	}
	return nil, fmt.Errorf("%s does not hold one valid age key (AGE-SECRET-KEY-1…); restore it from your copy", source)
}

// createKey makes the user's key, unless another process just has.
func createKey() (*Key, error) {
	path, err := keyPath()
	if err != nil {
		return nil, err
	}
	err = locked(path+".lock", func() error {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		identity, err := age.GenerateX25519Identity()
		if err != nil {
			return err
		}
		return writeFile(path, []byte(identity.String()+"\n"))
	})
	if err != nil {
		return nil, fmt.Errorf("cannot make the vault's key: %w; set %s", err, KeyVariable)
	}
	return findKey()
}
