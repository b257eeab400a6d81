package testsite

import (
	"fmt"
	"net/http"
	"os/exec"
)

// serveFrom starts a web server on a free loopback port, and waits until it answers at path. A shell
// ends it and removes dir once our end of a pipe closes, however this process ends.
func serveFrom(dir, path string, command func(address string) []string) (origin string, stop func(), err error) {
	port, err := freePort()
	if err != nil {
		return "", nil, err
	}
	address := fmt.Sprint("127.0.0.1:", port)
	words := command(address)
	server := exec.Command("sh", append([]string{"-c", `"$@" & read -r _; kill $!; wait; rm -rf "$0"`, dir}, words...)...)
	lifeline, err := server.StdinPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = lifeline.Close()
		_ = server.Wait()
	}
	origin = "http://" + address
	if !happens(func() bool {
		response, err := http.Get(origin + path) //nolint:noctx // It is on loopback, and the wait is bounded.
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}) {
		stop()
		return "", nil, fmt.Errorf("%s did not answer at %s", words[0], origin)
	}
	return origin, stop, nil
}
