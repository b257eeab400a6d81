package httpserve

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"
)

func TestWithoutATokenOnlyOurOwnUserMayCall(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connection, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	if err != nil {
		t.Fatal(err)
	}
	want := func(who string, guard Guard, status int) {
		t.Helper()
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, listener.Addr())
		request, reply := httptest.NewRequestWithContext(ctx, http.MethodGet, URL(listener), nil), httptest.NewRecorder()
		request.RemoteAddr = connection.LocalAddr().String()
		request.Header.Set("Authorization", "Bearer "+guard.Token)
		if guard.Protect(http.NotFoundHandler()).ServeHTTP(reply, request); reply.Code != status {
			t.Errorf("%s: status %d, want %d", who, reply.Code, status)
		}
	}
	want("our user", Guard{}, http.StatusNotFound)
	// Only root can give a socket away.
	if raw, _ := connection.SyscallConn(); os.Geteuid() == 0 {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Fchown(int(fd), 65534, 65534) })
		want("another user", Guard{}, http.StatusForbidden)
		want("another user with the token", Guard{Token: "shared"}, http.StatusNotFound)
	}
	_ = connection.Close()
	want("a caller that has hung up", Guard{}, http.StatusForbidden)
}
