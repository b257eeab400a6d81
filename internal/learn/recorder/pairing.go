package recorder

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"strconv"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
)

// Pairing ties a copy of the extension to a workspace.
type Pairing struct {
	Token Token `json:"token"`
	// Servers are the origins at which to look for the workspace's server, in order.
	Servers   []string `json:"servers"`
	Workspace string   `json:"workspace"`
}

// Token is the secret that the extension and the server share. It is empty until they are paired.
type Token string

// Admits reports whether a caller has given the token.
func (t Token) Admits(given string) bool {
	return t != "" && hmac.Equal([]byte(t), []byte(given))
}

// Proof answers the extension's challenge. It covers the server's port, so that a program
// on another port cannot pass the answer off as its own.
func (t Token) Proof(port int, challenge string) []byte {
	mac := hmac.New(sha256.New, []byte(t))
	fmt.Fprintf(mac, "%d %s", port, challenge)
	return mac.Sum(nil)
}

// Servers lists where a server that is told to listen on address, or a bare port, may end up.
func Servers(address string) ([]string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	first, err := strconv.ParseUint(port, 10, 16)
	if err != nil || first == 0 {
		return nil, fault.New(fault.InvalidInput, "The extension cannot find a server at %q. Give --listen an address such as %s.", address, httpserve.DefaultAddress)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	var origins []string
	for next := first; next <= first+httpserve.NearbyPorts; next++ {
		origins = append(origins, "http://"+net.JoinHostPort(host, strconv.FormatUint(next, 10)))
	}
	return origins, nil
}
