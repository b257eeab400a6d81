//go:build unix

// Command peak runs a program and writes its peak memory, in bytes, as the last line of stderr.
// A child's peak starts at its parent's size, so the benchmark cannot measure this itself.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func main() {
	program := exec.Command(os.Args[1], os.Args[2:]...)
	program.Stdout, program.Stderr = os.Stdout, os.Stderr
	if err := program.Run(); err != nil {
		log.Fatal(err)
	}
	peak := program.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	fmt.Fprintf(os.Stderr, "\n%d", peak)
}
