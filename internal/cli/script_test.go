package cli_test

import (
	"os"
	"testing"

	"interlock/internal/hooktest"
)

func TestMain(m *testing.M) { os.Exit(hooktest.Main(m)) }

func TestScripts(t *testing.T) { hooktest.Scripts(t, "testdata") }
