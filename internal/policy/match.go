package policy

import (
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
)

// regexp2 reads a clock that ticks every 100 ms, so one match may take up to
// 300 ms, and all of a call's up to 800 ms: well inside the hook's deadline.
const (
	matchTimeout = 100 * time.Millisecond
	callBudget   = 500 * time.Millisecond
)

// regexp2's own errors quote the pattern or the text.
var (
	errTooSlow    = errors.New("the pattern took too long")
	errBadPattern = errors.New("the pattern is not valid")
)

// compiled maps a pattern to its *regexp2.Regexp.
var compiled sync.Map

// ForCall returns the policy with one time budget for all the patterns that a
// call needs. Once that is spent, each further match counts as timed out, so
// slow patterns cannot run out the hook's deadline and hide a deny behind it.
// The result is for one goroutine.
func (p Policy) ForCall() Policy {
	p.spent = new(time.Duration)
	return p
}

func (p Policy) timed(match func() (bool, error)) (bool, error) {
	if p.spent == nil {
		return match()
	}
	if *p.spent > callBudget {
		return false, errTooSlow
	}
	start := time.Now()
	defer func() { *p.spent += time.Since(start) }()
	return match()
}

// Matches reports whether a pattern matches anywhere in value, in any case. An
// error means that there is no telling: the caller takes the stricter way.
func (p Policy) Matches(pattern, value string) (bool, error) {
	if !strings.Contains(strings.ToLower(value), requiredLiteral(pattern)) {
		return false, nil
	}
	return p.run(pattern, value)
}

func (p Policy) run(pattern, value string) (bool, error) {
	return p.timed(func() (bool, error) {
		cached, ok := compiled.Load(pattern)
		if !ok {
			re, err := regexp2.Compile(pattern, regexp2.IgnoreCase)
			if err != nil {
				return false, errBadPattern
			}
			re.MatchTimeout = matchTimeout
			cached, _ = compiled.LoadOrStore(pattern, re)
		}
		matched, err := cached.(*regexp2.Regexp).MatchString(value)
		if err != nil {
			return false, errTooSlow
		}
		return matched, nil
	})
}

// requiredLiteral is the longest plain text outside a valid pattern's groups,
// in lower case. Every match holds it, so most patterns are never compiled. It
// is empty for a pattern with syntax that the scan does not know.
func requiredLiteral(pattern string) string {
	var longest string
	run := make([]byte, 0, 64)
	endRun := func() {
		if len(run) > len(longest) {
			longest = string(run)
		}
		run = run[:0]
	}
	for depth := 0; pattern != ""; {
		token := nextToken(pattern)
		pattern = pattern[len(token):]
		switch last := len(token) - 1; {
		case token == "", token == "|" && depth == 0:
			return ""
		case token[0] == '(':
			depth++
		case token == ")":
			depth--
		case strings.IndexByte("*?{", token[0]) >= 0:
			run = run[:max(len(run)-1, 0)]
		case depth == 0 && isLiteral(token):
			run = append(run, token[last])
			continue
		}
		endRun()
	}
	endRun()
	return strings.ToLower(longest)
}

// plainlyValid vouches for a pattern of text, groups and simple repeats, which
// spares most patterns the parser on every call. False means only "parse it".
func plainlyValid(pattern string) bool {
	depth, repeatable := 0, false
	for pattern != "" {
		token := nextToken(pattern)
		switch {
		case token == "", token[0] == '[', token[0] == '{', strings.HasPrefix(pattern, "(?<"):
			return false
		case token == "(":
			if depth++; strings.HasPrefix(pattern, "(?") {
				token = pattern[:3]
			}
		case token == ")":
			depth--
		}
		repeats := strings.Contains("*+?", token)
		if depth < 0 || repeats && !repeatable {
			return false
		}
		pattern, repeatable = pattern[len(token):], !repeats && token[0] != '(' && token != "|"
	}
	return depth == 0
}

const escapable = `\.^$*+?()[]{}|/-:=@#&;,"~ `

func isLiteral(token string) bool {
	if token[0] == '\\' {
		return strings.IndexByte(escapable, token[1]) >= 0
	}
	return token[0] < 0x80 && strings.IndexByte(".^$+[}", token[0]) < 0
}

// nextToken is the first character, escape, class, count or group opening of a
// pattern. It is empty for one that changes how the rest is read.
func nextToken(pattern string) string {
	rest := pattern[1:]
	switch pattern[0] {
	case '\\':
		if rest == "" || strings.IndexByte(escapable+"bBdDsSwWAzZnrt", rest[0]) < 0 {
			return ""
		}
		return pattern[:2]
	case '(':
		if strings.HasPrefix(rest, "?") && strings.IndexAny(rest, ":=!<") != 1 {
			return ""
		}
	case '[':
		class, _, closed := strings.Cut(rest, "]")
		if !closed || class == "" || class == "^" || strings.Contains(class, "[") || strings.Contains(class, `\c`) || class[len(class)-1] == '\\' {
			return ""
		}
		return pattern[:len(class)+2]
	case '{':
		return pattern[:len(pattern)-len(strings.TrimLeft(rest, "0123456789,"))]
	}
	return pattern[:1]
}
