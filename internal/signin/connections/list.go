package connections

import (
	"encoding/json"
	"slices"
	"time"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Status says how far a connection has come.
type Status string

// A connection that is Open again after it was confirmed still serves runs.
const (
	Configured Status = "configured"
	Open       Status = "open"
	Confirmed  Status = "confirmed"
	Failed     Status = "error"
)

// Entry is a connection as the workspace lists it. It holds no secret.
type Entry struct {
	ID     string `json:"connectionId"`
	Domain string `json:"domainPattern"`
	// LoginURL is redacted. The vault has it whole.
	LoginURL     string `json:"loginUrl"`
	ProfileDir   string `json:"profileDir"`
	AutoStart    bool   `json:"autoStart"`
	Status       Status `json:"status"`
	Error        string `json:"error,omitempty"`
	CreatedAt    string `json:"createdAt"`
	UpdatedAt    string `json:"updatedAt"`
	LastOpenedAt string `json:"lastOpenedAt,omitempty"`
	ConfirmedAt  string `json:"confirmedAt,omitempty"`
}

func now() string { return template.Timestamp(time.Now()) }

func (m *Manager) entries() ([]Entry, error) {
	entries := []Entry{}
	err := m.Workspace.ReadJSON(workspace.ConnectionsPath, &entries)
	return entries, err
}

func indexOf(entries []Entry, id string) int {
	return slices.IndexFunc(entries, func(entry Entry) bool { return entry.ID == id })
}

// find returns an entry with no ID if there is none.
func (m *Manager) find(id string) (Entry, error) {
	entries, err := m.entries()
	if at := indexOf(entries, id); at >= 0 {
		return entries[at], err
	}
	return Entry{}, err
}

func unknown(id string) error {
	return fault.New(fault.InvalidInput, "There is no app connection %.70q. Make it with connect_app or `apimemcp connect <id> <login-url>`.", id)
}

// List returns the connections, each with the status that a run would meet.
func (m *Manager) List() ([]Entry, error) {
	entries, err := m.entries()
	for i := range entries {
		entry := &entries[i]
		if entry.Status == Failed || (entry.Status == Open && m.isOpen(entry.ID)) {
			continue
		}
		switch sealed, err := m.Store.Connections.Get(entry.ID); {
		case err != nil:
			entry.Status, entry.Error = Failed, err.Error()
		case sealed != nil && sealed.Confirmed:
			entry.Status = Confirmed
		default:
			entry.Status = Configured
		}
	}
	return entries, err
}

// edit changes an entry, makes it if there is none, and removes it if change clears its ID.
func (m *Manager) edit(id string, change func(*Entry)) (edited Entry, err error) {
	err = m.Workspace.Update(func(tx *workspace.Tx) error {
		entries, err := m.entries()
		var stored []json.RawMessage
		if err != nil {
			return err
		} else if err := m.Workspace.ReadJSON(workspace.ConnectionsPath, &stored); err != nil {
			return err
		}
		at := indexOf(entries, id)
		if at < 0 {
			at, entries, stored = len(entries), append(entries, Entry{ID: id, CreatedAt: now()}), append(stored, nil)
		}
		edited = entries[at]
		edited.UpdatedAt = now()
		if change(&edited); edited.ID == "" {
			stored = slices.Delete(stored, at, at+1)
		} else {
			stored[at] = rewrite(stored[at], entries[at], edited)
		}
		return tx.WriteJSON(workspace.ConnectionsPath, stored)
	})
	return edited, err
}

// rewrite keeps the fields of a stored entry that are not ours.
func rewrite(stored json.RawMessage, before, after Entry) json.RawMessage {
	var foreign, ours map[string]json.RawMessage
	text, _ := json.Marshal(before)
	_, _ = json.Unmarshal(stored, &foreign), json.Unmarshal(text, &ours)
	for name := range ours {
		delete(foreign, name)
	}
	if text, _ = json.Marshal(after); len(foreign) == 0 {
		return text
	}
	_ = json.Unmarshal(text, &foreign)
	text, _ = json.Marshal(foreign)
	return text
}
