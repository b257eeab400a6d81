package testsite

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Every transaction gets the server connection that has rested longest, so nothing can rely on keeping one.
const poolerSettings = `[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = plain
auth_file = users.txt
pool_mode = transaction
default_pool_size = %d
max_client_conn = 1000
server_round_robin = 1
`

// Pooled puts PgBouncer in transaction mode before the database, with so many connections to it. It ends with this process, or by stop.
func (d *Database) Pooled(connections int) (url string, stop func(), err error) {
	c := d.cluster
	port, err := freePort()
	if err != nil {
		return "", nil, err
	}
	settings := fmt.Sprintf("pgbouncer-%d.ini", port)
	for name, text := range map[string]string{
		settings: fmt.Sprintf(poolerSettings, c.port, port, connections), "users.txt": fmt.Sprintf("%q %q\n", "tester", c.password),
	} {
		if err := os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o644); err != nil {
			return "", nil, err
		}
	}
	pooler := c.command("sh", "-c", `PATH=$PATH:/usr/sbin; pgbouncer -q "$0" & read -r _; kill -KILL $!`, settings)
	lifeline, err := pooler.StdinPipe()
	if err == nil {
		err = pooler.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = lifeline.Close()
		_ = pooler.Wait()
	}
	address := fmt.Sprint("127.0.0.1:", port)
	for range 600 {
		if conn, err := net.Dial("tcp", address); err == nil {
			return strings.Replace(d.URL, fmt.Sprint("127.0.0.1:", c.port), address, 1), stop, conn.Close()
		}
		time.Sleep(50 * time.Millisecond)
	}
	stop()
	return "", nil, fmt.Errorf("PgBouncer did not start: run `make test-setup`")
}
