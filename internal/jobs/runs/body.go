package runs

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/klauspost/compress/s2"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/vault"
)

func unseal(sealer *database.Sealer, stored []byte) ([]byte, error) {
	plain, err := sealer.Open(stored)
	if err != nil {
		return nil, fault.New(fault.Denied, "The run used secrets, and its record cannot be opened: %w. Set %s to the key that it ran with.", err, vault.KeyVariable)
	}
	return plain, nil
}

// storedRequest keeps an absent input apart from null.
type storedRequest struct {
	engine.Request
	Input []byte
}

func (s *Store) packRequest(request engine.Request, secret bool) ([]byte, error) {
	input := request.Input
	request.Input = nil
	plain, err := json.Marshal(storedRequest{request, input})
	if err != nil {
		return nil, err
	}
	return s.options.Sealer.Seal(plain, secret)
}

func (s *Store) unpackRequest(packed []byte) (engine.Request, error) {
	var stored storedRequest
	plain, err := unseal(s.options.Sealer, packed)
	if err == nil {
		err = json.Unmarshal(plain, &stored)
	}
	stored.Request.Input = stored.Input
	return stored.Request, err
}

// sealInput gives nil for an input that cannot be sealed, so that the run itself is still recorded.
func (s *Store) sealInput(input json.RawMessage, secret bool) (stored []byte) {
	if input != nil {
		stored, _ = s.options.Sealer.Seal(input, secret)
	}
	return stored
}

func (s *Store) inputOf(draft *Draft) []byte {
	return s.sealInput(draft.Input, draft.Secret || draft.SignsIn)
}

// openInput gives nil without the key, so that the runs can still be listed.
func (s *Store) openInput(stored []byte) json.RawMessage {
	input, _ := s.options.Sealer.Open(stored)
	return input
}

// storedResult adds what the envelope keeps from callers.
type storedResult struct {
	engine.Result
	Empty bool `json:"empty,omitempty"`
	// Only the queue stores these, for the process that follows or crawls.
	Source    string       `json:"source,omitempty"`
	SourceURL string       `json:"sourceUrl,omitempty"`
	Turned    []judge.Page `json:"turned,omitempty"`
}

// PackResult puts the data on the line after the envelope, so that it is neither parsed nor changed.
// Compressing it costs less than writing the pages that it saves.
func PackResult(sealer *database.Sealer, result engine.Result, secret bool) ([]byte, error) {
	data := result.Data
	result.Data = nil
	stored := storedResult{Result: result, Empty: result.Empty, Source: result.Source, SourceURL: result.SourceURL}
	for _, page := range result.Pages {
		stored.Turned = append(stored.Turned, judge.Page{URL: page.URL, Rows: page.Rows})
	}
	envelope, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	return sealer.Seal(s2.Encode(nil, bytes.Join([][]byte{envelope, data}, []byte("\n"))), secret)
}

// UnpackResult reverses PackResult.
func UnpackResult(sealer *database.Sealer, packed []byte) (*engine.Result, error) {
	plain, err := unseal(sealer, packed)
	if err == nil {
		plain, err = s2.Decode(nil, plain)
	}
	if err != nil {
		return nil, err
	}
	var stored storedResult
	envelope, data, _ := bytes.Cut(plain, []byte("\n"))
	if err := json.Unmarshal(envelope, &stored); err != nil {
		return nil, err
	}
	result := &stored.Result
	result.Source, result.SourceURL, result.Pages = stored.Source, stored.SourceURL, stored.Turned
	if result.Empty, result.UsedSecrets = stored.Empty, database.IsSealed(packed); len(data) > 0 {
		result.Data = data
	}
	return result, nil
}

// fingerprint is equal for drafts that ask for the same thing, however their input is laid out.
func (d *Draft) fingerprint() []byte {
	var input any = map[string]any{}
	if given := d.Request.Input; given != nil {
		decoder := json.NewDecoder(bytes.NewReader(given))
		if decoder.UseNumber(); decoder.Decode(&input) != nil {
			input = string(given)
		}
	}
	request := d.Request
	usesSaved := request.UseSavedCookies != nil && *request.UseSavedCookies
	text, _ := json.Marshal([]any{d.Kind, d.TemplateID, request.URL, input, request.Cookies, usesSaved, request.Connection, append([]string{}, request.Select...)})
	return fmt.Appendf(nil, "%x", sha256.Sum256(text))
}
