//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"apimemcp/internal/testsite"
)

func TestAStoppedBatchKeepsItsOutputAndItsInputs(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	arrived, resume := make(chan struct{}), make(chan struct{})
	site.Mux.HandleFunc("/order", func(w http.ResponseWriter, r *http.Request) {
		sku := r.PostFormValue("sku")
		if sku == "sku-3" {
			arrived <- struct{}{}
			select {
			case <-resume:
			case <-r.Context().Done():
			}
		}
		fmt.Fprintf(w, `{"ordered": "got-%s"}`, sku)
	})
	f.cli("register", "order", "--requests", `[{"url": "`+site.URL+`/order", "form": {"sku": "{sku}", "pin": "{pin}"}}]`,
		"--input-schema", `{"properties": {"sku": {"type": "string"}, "pin": {"type": "string", "writeOnly": true}}}`).ok()
	f.write("orders.csv", "sku,pin\nsku-1,CANARY\nsku-2,CANARY\nsku-3,CANARY\nsku-4,CANARY\n")
	stop := func(t *testing.T, signal syscall.Signal, words ...string) string {
		command := f.command(words[0], append(words[1:], "--inputs", "orders.csv", "--concurrency", "1", "--host-rate", "0")...)
		var stdout bytes.Buffer
		command.Stdout = &stdout
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		<-arrived
		_ = command.Process.Signal(signal)
		if words[0] == "nohup" {
			resume <- struct{}{}
		}
		_ = command.Wait()
		return stdout.String()
	}
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM} {
		for _, format := range []string{"csv", "table", "json", "jsonl"} {
			t.Run(signal.String()+" in "+format, func(t *testing.T) {
				output := stop(t, signal, binary, "run", "order", "--format", format)
				wantText(t, output, "got-sku-1", "got-sku-2")
				if strings.Contains(output, "sku-4") || (format == "json" && !json.Valid([]byte(output))) {
					t.Error(output)
				}
			})
		}
	}
	wantHistory := func(t *testing.T, want string) {
		var page struct {
			Runs []struct {
				State string
				Input json.RawMessage
			}
		}
		_ = json.Unmarshal([]byte(f.cli("runs", "--json", "--limit", "3").ok().stdout), &page)
		var got string
		for _, run := range page.Runs {
			got += compact(string(run.Input)) + run.State
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	f.scenario("the history has the inputs", func(t *testing.T) {
		wantHistory(t, `{"sku":"sku-3"}outcome_unknown{"sku":"sku-2"}succeeded{"sku":"sku-1"}succeeded`)
		f.cli("runs").says(`{"sku":"sku-3"}`)
	})
	f.scenario("the history has them after a kill", func(t *testing.T) {
		stop(t, syscall.SIGKILL, binary, "run", "order")
		wantHistory(t, `{"sku":"sku-3"}running{"sku":"sku-2"}succeeded{"sku":"sku-1"}succeeded`)
	})
	t.Run("under nohup it goes on", func(t *testing.T) {
		output := stop(t, syscall.SIGHUP, "nohup", binary, "run", "order")
		wantText(t, output, "got-sku-3", "got-sku-4")
	})
	f.scenario("the history has a queued item's", func(*testing.T) {
		f.serve()
		f.write("queued.csv", "sku\nsku-9\n")
		f.cli("run", "order", "--queue", "--inputs", "queued.csv").ok()
		f.cli("runs").says(`{"sku":"sku-9"}`)
	})
	f.scenario("the history has a read's", func(*testing.T) {
		f.cli("register", "order", "--read-only").ok()
		f.cli("run", "order", "--set", "sku=sku-7", "--set", "pin=CANARY").ok()
		f.cli("runs").says(`{"sku":"sku-7"}`)
	})
}

func TestAServerOutlastsTheReaderOfItsStderr(t *testing.T) {
	f := newFolder(t)
	for name, isClosed := range map[string]bool{"never read": false, "closed": true} {
		t.Run(name, func(t *testing.T) {
			reader, writer, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
			if isClosed {
				_ = reader.Close()
			}
			own := &folder{t: t, dir: f.dir}
			process := own.command(binary)
			process.Stderr = writer
			server := own.connect(process)
			// Each failure logs its URL, and together they are more than a pipe holds.
			for range 40 {
				server.call("execute_native_extraction", object{"templateId": "absent", "targetUrl": "http://127.0.0.1/" + strings.Repeat("x", 4000)}).fails("no_template")
			}
		})
	}
}
