package hooktest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts runs the testscripts in dir. Each has the executables on its PATH,
// $WORK/home as its home, and the source tree as $ROOT.
func Scripts(t *testing.T, dir string) {
	t.Helper()
	bin := Bin(t)
	testscript.Run(t, testscript.Params{Dir: dir, Setup: func(env *testscript.Env) error {
		home := filepath.Join(env.WorkDir, "home")
		env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
		env.Setenv("HOME", home)
		env.Setenv("ROOT", Root())
		if err := os.MkdirAll(home, 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(homeFiles[".gitconfig"]), 0o644)
	}})
}
