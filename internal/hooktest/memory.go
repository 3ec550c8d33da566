package hooktest

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// PeakMB is the most memory that a command holds, as GNU time reports it. A test
// cannot ask the kernel itself: a child starts with its parent's peak.
func PeakMB(t testing.TB, cmd *exec.Cmd, stdin string) float64 {
	t.Helper()
	report := t.TempDir() + "/peak"
	timed := exec.Command("/usr/bin/time", append([]string{"-q", "-f", "%M", "-o", report, cmd.Path}, cmd.Args[1:]...)...)
	timed.Dir, timed.Env, timed.Stdin = cmd.Dir, cmd.Env, strings.NewReader(stdin)
	_ = timed.Run() // a block is no failure here
	text, _ := os.ReadFile(report)
	kilobytes, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Skip("measuring memory needs GNU time")
	}
	return float64(kilobytes) / 1024
}
