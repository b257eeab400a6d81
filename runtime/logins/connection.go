package logins

import (
	"fmt"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Connection is what a person's sign-in to one site left in the browser.
type Connection struct {
	ID       string `json:"connectionId"`
	Domain   string `json:"domain"`
	LoginURL string `json:"loginUrl"`
	// State also holds the cookies of other sites that took part in the sign-in, which only its window gets.
	State     web.State `json:"state"`
	Confirmed bool      `json:"confirmed"`
}

// Connection returns nil if there is none of that id.
func (s *Store) Connection(id string) (*Connection, error) { return s.Connections.Get(id) }

// Merge applies a change to a connection, unless that was forgotten or moved to another domain meanwhile.
func (s *Store) Merge(id, domain string, change web.Change) error {
	return s.Connections.Update(id, func(connection *Connection) *Connection {
		if connection == nil || connection.Domain != domain {
			return nil
		}
		connection.State, _ = change.Apply(connection.State)
		return connection
	})
}

func (s *Store) connect(id, host string) (*web.Kept, error) {
	source := s.connectionSource()
	connection, err := source.Connection(id)
	switch {
	case err != nil:
		return nil, err
	case connection == nil || !connection.Confirmed:
		return nil, fault.New(fault.LoginRequired, "App connection %.70q is not confirmed. %s", id, howToConnect(id))
	case !template.Covers(connection.Domain, host):
		return nil, fault.New(fault.InvalidInput, "App connection %q is for %s, so it is not used on %s.", id, connection.Domain, host)
	}
	return web.Keep(connection.State, connection.Domain, func(change web.Change) error {
		return source.Merge(id, connection.Domain, change)
	}), nil
}

func howToConnect(id string) string {
	return fmt.Sprintf("Open it with connect_app or `apimemcp connect %.70s`, sign in there and confirm.", id)
}
