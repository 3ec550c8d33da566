// Package hooktest lets tests drive the real executables in a scratch home with
// a real git project.
package hooktest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

var binDir string

// Main is the body of TestMain in a package that uses the executables.
func Main(m *testing.M) int {
	defer func() { os.RemoveAll(binDir) }()
	return m.Run()
}

// Root is the top folder of the source tree.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

var build = sync.OnceValue(func() (err error) {
	if binDir, err = os.MkdirTemp("", "interlock-bin-"); err != nil {
		return err
	}
	// Go's test cache goes by the files that a test looks at, and cannot see the build's.
	for _, dir := range []string{"hooks", "internal", "rules"} {
		if err := filepath.Walk(filepath.Join(Root(), dir), func(_ string, _ os.FileInfo, err error) error { return err }); err != nil {
			return err
		}
	}
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", binDir+"/", "./hooks/...")
	cmd.Dir = Root()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building the executables: %w\n%s", err, output)
	}
	return nil
})

// Bin is the folder that holds the executables, which it builds once.
func Bin(t testing.TB) string {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return binDir
}
