package harness

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// envelope is what surrounds a tool's input, whichever harness sent it.
type envelope struct {
	name, session, role, agentID string
	tool, dir                    string
	// input and result are the tool's; inputKey names the first in errors.
	inputKey      string
	input, result gjson.Result
	failed        bool
}

// Decode reads the event that a hook is given. Its errors are one line long.
// Beside an error it returns what it had learnt, for Reply to use. The event
// shares memory with raw, which must not change afterwards.
func (h Harness) Decode(raw []byte) (Event, error) {
	text := strings.TrimPrefix(unsafe.String(unsafe.SliceData(raw), len(raw)), "\uFEFF")
	err := validate(text)
	if err != nil {
		return Event{}, err
	}
	if !gjson.Parse(text).IsObject() {
		return Event{}, errors.New("the event must be a JSON object")
	}
	top := newObject(gjson.Parse(text), "", &err)
	sender := h.sender(top)
	env := sender.open(top)
	e := Event{
		Phase: phaseOf(env.name), AgentID: env.agentID, File: top.text("file_path"), Repeated: top.flag("stop_hook_active"),
		sender: sender, name: env.name,
	}
	if project := cmp.Or(os.Getenv(sender.projectVariable), top.text("workspace_cwd")); filepath.IsAbs(project) {
		e.Project = project
	}
	e.Call.Session, e.Call.Role = env.session, env.role
	e.Call.Dir = cmp.Or(top.text("cwd"), env.dir)
	if !filepath.IsAbs(e.Call.Dir) {
		here, _ := os.Getwd()
		e.Call.Dir = filepath.Join(cmp.Or(here, e.Project, "/"), e.Call.Dir)
	}
	if e.Phase == Pre || e.Phase == Post {
		sender.readTool(&e.Call, env, top)
	}
	e.Succeeded = e.Phase == Post && !env.failed && sender.succeeded(e.Call, env.result, top)
	return e, err
}

// sender sees through the registrations that one harness takes from another:
// Copilot runs a project's Claude Code hooks, and Gemini imports them.
func (h Harness) sender(top object) *Harness {
	name := cmp.Or(h.Name, ClaudeCode)
	if name == ClaudeCode && top.has("timestamp") && !top.has("tool_use_id", "permission_mode") {
		name = Copilot
		if event := top.text("hook_event_name"); event == "BeforeTool" || event == "AfterTool" {
			name = Gemini
		}
	}
	return find(name)
}

func (h *Harness) open(top object) envelope {
	if h.Name == OpenCode {
		return openPlugin(top)
	}
	env := envelope{
		name: top.text("hook_event_name", "hookName"), session: top.text("session_id", "sessionId"),
		role: top.text("agent_type", "agentType"), agentID: top.text("agent_id", "agentId"),
		failed: top.has("error"),
	}
	// A tool call under a name that we do not know is still a tool call.
	if env.name == "" || phaseOf(env.name) == Ignored && top.has("tool_name", "toolName") && !strings.HasPrefix(strings.ToLower(env.name), "permission") {
		env.name = unnamedEvent(top)
	}
	if phase := phaseOf(env.name); phase != Pre && phase != Post {
		return env
	}
	if h.Name == Copilot {
		env.session = cmp.Or(top.text("parentAgentId", "parent_agent_id"), env.session)
	}
	env.tool = top.required("tool_name", "toolName")
	env.inputKey, env.input = top.get("tool_input", "toolArgs")
	_, env.result = top.get("tool_response", "tool_result", "toolResult")
	env.failed = env.failed || strings.HasSuffix(env.name, "Failure")
	return env
}

// unnamedEvent tells Copilot's events apart, which do not say what they are.
// What it cannot place is judged as a tool call.
func unnamedEvent(top object) string {
	switch {
	case top.has("toolResult", "tool_result", "tool_response"):
		return "PostToolUse"
	case top.has("toolName") && top.has("error"):
		return "PostToolUseFailure"
	case top.has("toolName", "toolArgs", "tool_name", "tool_input"):
		return "PreToolUse"
	case top.has("stopReason"):
		return "SubagentStop"
	case top.has("agentName"):
		return "SubagentStart"
	case top.has("source"):
		return "SessionStart"
	case top.has("reason"):
		return "SessionEnd"
	}
	return "PreToolUse"
}

// openPlugin reads the arguments of an OpenCode plugin's handler, or one of its
// bus events. Our plugin adds cwd, and a subagent's session_id and agent_type.
func openPlugin(top object) envelope {
	env := envelope{name: top.text("type"), session: top.text("session_id"), role: top.text("agent_type")}
	if env.name != "" {
		about := top.object("properties")
		info, part := about.object("info"), about.object("part")
		env.session, env.dir = cmp.Or(env.session, about.text("sessionID"), info.text("id")), info.text("directory")
		env.tool, env.failed = part.text("tool"), part.object("state").text("status") == "error"
		env.inputKey, env.input = part.object("state").get("input")
		// A subagent's session is part of its parent's, and only a part that
		// failed has no tool.execute.after.
		if info.has("parentID") || phaseOf(env.name) == Post && !env.failed {
			env.name = ""
		}
		return env
	}
	input := top.object("input")
	env.session, env.tool = cmp.Or(env.session, input.text("sessionID")), input.required("tool")
	env.name = "tool.execute.after"
	_, env.result = top.get("output")
	if env.inputKey, env.input = input.get("args"); env.inputKey == "" {
		env.name = "tool.execute.before"
		env.inputKey, env.input = top.object("output").get("args")
	}
	return env
}
