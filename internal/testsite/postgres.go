package testsite

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Database is an empty PostgreSQL database on loopback.
type Database struct {
	// URL has a password in it.
	URL     string
	cluster *cluster
}

// Postgres makes a database for one test, on a server that all tests of the binary share.
func Postgres(t testing.TB) *Database {
	t.Helper()
	made, err := NewPostgres()
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// NewPostgres is Postgres for a program that is no test.
func NewPostgres() (*Database, error) {
	return newDatabase(sharedCluster())
}

// NewDurablePostgres starts a server of its own that syncs each commit, as a real one does.
func NewDurablePostgres() (made *Database, stop func(), err error) {
	made, err = newDatabase(newCluster(""))
	return made, func() { _ = made.cluster.lifeline.Close() }, err
}

func newDatabase(c *cluster, err error) (*Database, error) {
	if err != nil {
		return nil, err
	}
	name := "test_" + strings.ToLower(rand.Text())
	return &Database{URL: c.url(name), cluster: c}, c.run("createdb", "--maintenance-db", c.url("postgres"), name)
}

// PID is that of the server's first process.
func (d *Database) PID() (pid int, err error) {
	text, err := os.ReadFile(filepath.Join(d.cluster.dir, "data", "postmaster.pid"))
	if err == nil {
		_, err = fmt.Sscan(string(text), &pid)
	}
	return pid, err
}

// Restart ends every connection to the shared server, so a test that calls it must not be parallel.
func (d *Database) Restart(t testing.TB) {
	t.Helper()
	d.WhileStopped(t, func() {})
}

// WhileStopped is Restart with something to do in between.
func (d *Database) WhileStopped(t testing.TB, do func()) {
	t.Helper()
	if err := d.cluster.run("pg_ctl", "stop", "-D", "data", "-m", "fast"); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := d.cluster.start(); err != nil {
			t.Error(err)
		}
	}()
	do()
}

// EachDatabase runs a parallel subtest for SQLite, whose URL is empty, and one for PostgreSQL.
func EachDatabase(t *testing.T, test func(t *testing.T, url string)) {
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		test(t, "")
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		test(t, Postgres(t).URL)
	})
}

type cluster struct {
	bin, dir, password, settings string
	port                         int
	// lifeline closes when this process ends, however it does, and the server is then removed.
	lifeline io.Closer
}

var sharedCluster = sync.OnceValues(func() (*cluster, error) {
	return newCluster("-c fsync=off -c synchronous_commit=off -c full_page_writes=off")
})

func newCluster(settings string) (c *cluster, err error) {
	c = &cluster{password: rand.Text(), settings: settings}
	if c.bin, err = findPostgres(); err != nil {
		return nil, err
	}
	if c.port, err = freePort(); err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "postgres"); err != nil {
		return nil, err
	}
	if err := c.create(); err != nil {
		return nil, err
	}
	return c, c.start()
}

func findPostgres() (string, error) {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	for _, name := range append(candidates, "initdb") {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Dir(path), nil
		}
	}
	return "", fmt.Errorf("no PostgreSQL found: run `make test-setup`")
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (c *cluster) create() (err error) {
	if err := os.WriteFile(filepath.Join(c.dir, "password"), []byte(c.password), 0o600); err != nil {
		return err
	}
	if os.Getuid() == 0 {
		if output, err := exec.Command("chown", "-R", "postgres", c.dir).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	janitor := c.command("sh", "-c", `trap '' INT; read -r _; "$0" stop -D data -m immediate; rm -rf "$1"`, filepath.Join(c.bin, "pg_ctl"), c.dir)
	if c.lifeline, err = janitor.StdinPipe(); err != nil {
		return err
	}
	if err := janitor.Start(); err != nil {
		return err
	}
	return c.run("initdb", "-D", "data", "-U", "tester", "--pwfile", "password", "-A", "password", "-E", "UTF8", "--no-locale", "--no-sync")
}

func (c *cluster) start() error {
	settings := fmt.Sprintf("-h 127.0.0.1 -p %d -k '' -N 300 %s", c.port, c.settings)
	return c.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings)
}

func (c *cluster) url(database string) string {
	return fmt.Sprintf("postgres://tester:%s@127.0.0.1:%d/%s?sslmode=disable", c.password, c.port, database)
}

func (c *cluster) run(program string, args ...string) error {
	if output, err := c.command(filepath.Join(c.bin, program), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}

// command runs as the postgres user in place of root, which PostgreSQL refuses.
func (c *cluster) command(program string, args ...string) *exec.Cmd {
	if os.Getuid() == 0 {
		program, args = "setpriv", append([]string{"--reuid=postgres", "--regid=postgres", "--init-groups", program}, args...)
	}
	command := exec.Command(program, args...)
	command.Dir = c.dir
	return command
}
