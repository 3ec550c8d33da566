package decide_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"interlock/internal/hooktest"
)

func TestMain(m *testing.M) { os.Exit(hooktest.Main(m)) }

func caseFiles(t *testing.T, glob string, run func(t *testing.T, content []byte)) {
	files, _ := filepath.Glob(filepath.Join(hooktest.Root(), "testdata", "cases", glob))
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			run(t, content)
		})
	}
}

type recordedCase struct {
	ID, Command, Tool, Expect, Cwd, Policy string
	Input, Event                           hooktest.Fields
	Files, Links                           map[string]string
}

func TestRecordedCases(t *testing.T) {
	caseFiles(t, "*.jsonl", func(t *testing.T, content []byte) {
		plain := hooktest.New(t)
		for line := range strings.Lines(string(content)) {
			c := recordedCase{Tool: "Bash", Policy: hooktest.StarterPolicy}
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			w := plain
			if len(c.Files)+len(c.Links) > 0 {
				w = hooktest.New(t)
			}
			for name, text := range c.Files {
				w.Write("./"+name, text)
			}
			for name, target := range c.Links {
				w.Link(name, target)
			}
			if w.Policy(c.Policy); c.Input == nil {
				c.Input = hooktest.Fields{"command": c.Command}
			}
			got := w.Pre(c.Tool, c.Input, hooktest.Fields{"session_id": c.ID, "cwd": w.Path(c.Cwd)}, c.Event)
			if strings.Replace(got.Verdict(), "warn", "pass", 1) != c.Expect {
				t.Errorf("%s: got %s, want %s\n%s", c.ID, got.Verdict(), c.Expect, got.Stderr)
			}
		}
	})
}

func TestCommandsInTheirWorlds(t *testing.T) {
	caseFiles(t, "*.txtar", func(t *testing.T, content []byte) {
		archive, w := txtar.Parse(content), hooktest.New(t)
		for _, file := range archive.Files {
			name, committed := strings.CutPrefix(file.Name, "+")
			if w.Write(name, string(file.Data)); committed {
				w.Git("add", name)
				w.Git("commit", "-qm", "Add", name)
			}
		}
		want := ""
		for line := range strings.Lines(string(archive.Comment)) {
			if command, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "  "); ok {
				w.Session += "."
				expect(t, w, withLineBreaks(command), want)
			} else if heading, ok := strings.CutSuffix(line, ":\n"); ok {
				want = heading
			}
		}
	})
}

func withLineBreaks(command string) string {
	parts := strings.Split(command, "'")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], `\n`, "\n")
	}
	return strings.Join(parts, "'")
}

// expect checks a command's verdict, and that its message holds each of the phrases.
func expect(t *testing.T, w *hooktest.World, command, want string, phrases ...string) hooktest.Result {
	t.Helper()
	got := w.Bash(command)
	message := got.Stderr
	if message == "" {
		message = got.Stdout
	}
	if got.Verdict() != want {
		t.Errorf("%.300s\ngot %s, want %s\n%.600s", command, got.Verdict(), want, message)
	}
	for _, phrase := range phrases {
		if !strings.Contains(message, phrase) {
			t.Errorf("%.300s\nthe message lacks %q:\n%.600s", command, phrase, message)
		}
	}
	return got
}
