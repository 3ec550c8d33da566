package rule

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"interlock/internal/inline"
	"interlock/internal/mark"
	"interlock/internal/sqlscan"
)

// mostFiles bounds how many files one command has read, includes among them.
const mostFiles = 32

// isGiven reports whether the command's input holds what the rule looks for.
func (r Rule) isGiven(c *command, readFile func(string) string) bool {
	files := 0
	read := func(name string) string {
		if files++; files > mostFiles || readFile == nil || c.step.Remote != "" || !mark.Known(name) {
			return ""
		}
		if !path.IsAbs(name) {
			name = path.Join(c.step.Dir, name)
		}
		return readFile(name)
	}
	switch {
	case r.SQL != "":
		return c.isGivenSQL(sqlscan.Kind(r.SQL), read)
	case r.Text != "":
		return slices.ContainsFunc(c.inputs(read), regexp.MustCompile(r.Text).MatchString)
	case r.Code != "":
		pattern := regexp.MustCompile(r.Code)
		return slices.ContainsFunc(c.inputs(read), func(code string) bool { return pattern.MatchString(inline.Bare("node", code)) })
	}
	return true
}

func (c *command) isGivenSQL(kind sqlscan.Kind, read func(string) string) bool {
	dialect := sqlscan.Standard
	if fitsWord(c.step.Program(), "mysql*|maria*|mycli|clickhouse*|bq") {
		dialect = sqlscan.MySQL
	}
	for texts := c.inputs(read); len(texts) > 0; texts = texts[1:] {
		for _, s := range sqlscan.Scan(texts[0], dialect) {
			switch {
			case s.Kind == sqlscan.Include:
				texts = append(texts, read(s.Name))
			case s.Kind == kind && (s.Object != "DATABASE" || !saysTest(s.Name)):
				return true
			}
		}
	}
	return false
}

// inputs are the texts that the command is handed: its standard input, its
// arguments, and the scripts and request bodies that those name.
func (c *command) inputs(read func(string) string) []string {
	texts := []string{c.step.Stdin}
	add := func(word string, isFile bool) {
		texts = append(texts, word)
		if _, name, found := strings.Cut("="+word, "=@"); found {
			word, isFile = name, true
		}
		if isFile || fitsWord(word, "*.sql|*.psql|*.cql|*.ddl|*.js") && !strings.Contains(word, "://") {
			texts = append(texts, read(word))
		}
	}
	for _, operand := range c.Operands {
		add(operand, false)
	}
	for _, flag := range c.Flags {
		if flag.Value != "" && flag.Name != "-o" {
			add(flag.Value, fitsWord(flag.Name, "--file|--input|--*-file"))
		}
	}
	return texts
}
