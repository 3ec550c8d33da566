package rule

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"interlock/internal/argv"
	"interlock/internal/host"
	"interlock/internal/mark"
)

// knows answers a pattern's @fact: what spelling alone cannot say.
func (c *command) knows(fact string) bool {
	switch fact {
	case "device":
		return c.namesDevice()
	case "local":
		return c.staysLocal()
	case "test":
		return c.targetsTests()
	case "applied":
		return c.followsStashApply()
	case "bulk":
		return c.step.WrappedBy != nil && argv.OneOf(c.step.WrappedBy.Program(), "xargs parallel")
	}
	panic("a rule asks for the unknown fact @" + fact)
}

// namesDevice takes an unknown operand for a device, unless an image is named.
func (c *command) namesDevice() bool {
	unknown := false
	for _, operand := range c.Operands {
		if c.step.Dir == "/dev" && !path.IsAbs(operand) {
			operand = "/dev/" + operand
		}
		if operand = path.Clean(operand); fitsWord(operand, "/dev/*") && !fitsWord(operand, "/dev/shm/*|/dev/null|/dev/std*|/dev/fd/*") {
			return true
		}
		unknown = unknown || mark.Index(operand) == 0 && !strings.Contains(operand, "/")
	}
	return unknown && !c.meets("*.img|*.raw|*.iso|*.qcow2|*.bin")
}

// staysLocal reports that the command names an address, and only this machine's.
// On another host, "localhost" is that host.
func (c *command) staysLocal() bool {
	local := false
	for _, word := range slices.Concat(c.Operands, c.Values("--url", "--registry", "--endpoint-url", "--repository-url")) {
		_, address, isURL := strings.Cut(word, "://")
		if !isURL || !fitsWord(word, "http*") {
			address, isURL = word, false
		}
		if end := strings.IndexAny(address, "/?#"); end >= 0 {
			address = address[:end]
		}
		address = address[strings.LastIndex(address, "@")+1:]
		name, _, _ := strings.Cut(address, ":")
		switch {
		case isLoopback(name), fitsWord(address, "[::1]*"), fitsWord(word, ":*"):
			local = true
		case isURL:
			return false
		}
	}
	return local && !c.isWrappedBy("ssh kubectl oc")
}

func isLoopback(name string) bool {
	return fitsWord(name, "localhost|*.localhost|*.test|0.0.0.0|host.docker.internal") ||
		strings.HasPrefix(name, "127.") && strings.Trim(name, "0123456789.") == ""
}

func (c *command) isWrappedBy(programs string) bool {
	for step := c.step.WrappedBy; step != nil; step = step.WrappedBy {
		if argv.OneOf(step.Program(), programs) {
			return true
		}
	}
	return c.step.Remote != "" && c.step.WrappedBy == nil
}

// targetsTests reports that a setting, a flag or a name says "test", or that the
// database is a throwaway, and that none says "production".
func (c *command) targetsTests() bool {
	testing := false
	for _, clue := range c.clues() {
		name, value, assigned := strings.Cut(clue, "=")
		if !assigned || strings.Contains(name, "://") {
			name, value = "", clue
		}
		if fitsWord(name, "*user*|*pass*|*pwd|*token|*key|*secret|path|--name|--seeder|--class") {
			continue
		}
		if !mark.Known(value) && saysTest(c.variables()) {
			value = "test"
		}
		value = value[strings.LastIndex(value, "@")+1:]
		file := path.Clean(strings.TrimPrefix(strings.TrimPrefix(value, "file:"), "sqlite:"))
		isTest := saysTest(value) || strings.Contains(value, ":memory:") ||
			path.IsAbs(file) && fitsWord(file, "*.db|*.sqlite*|*.duckdb") && c.isScratch(file)
		if says(value, "prod production live prd") || !isTest && fitsWord(name, "database_url|db_url") {
			return false
		}
		testing = testing || isTest
	}
	return testing
}

// isScratch tells a file in a temporary folder from one in a project that lies there.
func (c *command) isScratch(file string) bool {
	return host.TemporaryFolder(file) != "" && !host.Within(file, c.step.Dir) && strings.Count(strings.TrimPrefix(file, host.TemporaryFolder(file)), "/") <= 2
}

// clues are the words that may say which database is meant. Those of wrappers
// count, as in `dotenv -e .env.test`; SQL, scripts, tasks and users do not.
func (c *command) clues() []string {
	clues := slices.Clone(c.step.Env)
	for step, inner := c.step, 0; step != nil; step, inner = step.WrappedBy, len(step.Args) {
		for i := 1; i < len(step.Args)-inner; i++ {
			word := step.Args[i]
			isTask := strings.Contains(word, ":") && !strings.ContainsAny(word, "/=") && word != ":memory:"
			if !isTask && !strings.ContainsAny(word, " \t\n(") && !fitsWord(word, "*.sql|*.js|*.dump|*.py|-u*|-p*") &&
				!fitsWord(step.Args[i-1], "-u|--user*|--password|-a|--name") {
				clues = append(clues, word)
			}
		}
	}
	return clues
}

// variables lists the names of the variables that the command's source uses.
func (c *command) variables() string {
	var names []string
	for _, after := range strings.Split(c.step.Pipeline, "$")[1:] {
		name, _, _ := strings.Cut(after, " ")
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func saysTest(text string) bool { return says(text, "test tests testing testdb e2e") }

func says(text, words string) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && r != '2' }) {
		if argv.OneOf(word, words) {
			return true
		}
	}
	return false
}

// followsStashApply reports that the last `git stash` that must have succeeded
// applied the very stash that this command names.
func (c *command) followsStashApply() bool {
	stash := func(c *command) string {
		return cmp.Or(strings.TrimSuffix(strings.TrimPrefix(c.Operand(2), "stash@{"), "}"), "0")
	}
	for step := range c.step.After.All() {
		if step.Program() != "git" {
			continue
		}
		if earlier := parse(step, c.spec); earlier.fits("stash !list|show") {
			return earlier.fits("stash apply") && stash(earlier) == stash(c) && step.Dir == c.step.Dir
		}
	}
	return false
}
