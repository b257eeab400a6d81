//go:build !windows

package devtools

import (
	"os"
	"os/exec"
	"syscall"
)

// connect gives Chromium its ends of the pipes, and keeps the terminal's signals from it: it ends when we do.
func connect(command *exec.Cmd, commands, replies *os.File) error {
	command.ExtraFiles = []*os.File{commands, replies}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return nil
}

// kill also ends what a wrapper script started.
func kill(process *os.Process) {
	_ = syscall.Kill(-process.Pid, syscall.SIGKILL)
}
