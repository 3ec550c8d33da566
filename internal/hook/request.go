package hook

import (
	"cmp"
	"context"
	"time"

	"interlock/internal/audit"
	"interlock/internal/call"
	"interlock/internal/decide"
	"interlock/internal/harness"
	"interlock/internal/host"
	"interlock/internal/policy"
	"interlock/internal/pushgate"
	"interlock/internal/state"
	"interlock/internal/status"
)

// Request gathers all that a decision depends on, as the hook does, and records
// nothing. A call with no Session is the first of one that starts now in its Dir.
func Request(places host.Places, h harness.Harness, c call.Call) decide.Request {
	return RequestFrom(Gather(places, c.Session, c.Dir), h, c)
}

// Gather reads the facts about a session. One that has no record starts now, in
// the project around dir.
func Gather(places host.Places, id, dir string) status.Facts {
	store := state.Open(places.StateDir)
	f := status.Facts{Places: places, Now: time.Now()}
	var sessionErr, switchesErr error
	if id != "" {
		f.Session, sessionErr = store.Session(id)
	}
	if f.Session.Start.IsZero() {
		f.Session = state.Session{Start: f.Now, Project: places.ProjectOf(dir)}
	}
	f.Switches, switchesErr = store.Switches()
	f.Fault = cmp.Or(store.Check(), audit.Open(places.StateDir).Check(f.Now), sessionErr, switchesErr)
	f.Policy = policy.Load(places, f.Session.Project)
	return f
}

// RequestFrom is Request for facts that have been gathered.
func RequestFrom(f status.Facts, h harness.Harness, c call.Call) decide.Request {
	s := status.Of(f)
	return decide.Request{
		Call: c, Places: f.Places, Project: f.Session.Project, Policy: f.Policy, Status: s, Session: f.Session,
		Paused: s.Paused(), OwnFolders: h.OwnFolders(f.Places.Home), Now: f.Now,
		Granted: func(fingerprint string) bool { return state.Open(f.Places.StateDir).Granted(fingerprint, f.Now) },
	}
}

// Foresee is the hook's decision, as far as it can be had with nothing run or recorded.
func Foresee(ctx context.Context, req decide.Request) decide.Decision {
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	r := ruling{Decision: decide.Decide(ctx, req)}
	r.add(pushgate.Foresee(pushgate.Request{Policy: req.Policy.Policy, Project: req.Project, Pushes: r.Pushes, Store: state.Open(req.Places.StateDir)})...)
	return r.Decision
}

// startDir is where the event's session starts, if it has no record yet.
func (t *turn) startDir() string { return cmp.Or(t.event.Project, t.event.Call.Dir) }

// session is the key of the event's session. Events that name none share one
// for each project, so that no project's binding reaches another.
func (t *turn) session() string { return cmp.Or(t.event.Call.Session, "unnamed in "+t.startDir()) }

func (t *turn) gather() status.Facts { return Gather(t.places, t.session(), t.startDir()) }

// save writes the session's record, noting a change of state as a transition.
func (t *turn) save(session *state.Session, to state.Transition) error {
	if !session.Last.Same(to) {
		session.Last = to
	}
	begins := session.Saved.IsZero() || session.Ended
	session.Saved, session.Ended = to.At, false
	id, news := t.session(), *session
	return t.write(func() error {
		if begins {
			t.noteEntries(news.Project)
		}
		return t.store.SaveSession(id, news)
	})
}

func transition(s status.Status) state.Transition {
	return state.Transition{State: string(s.State), Reason: s.Reason, At: time.Now()}
}

// writeLimit outlasts the wait for a lock.
const writeLimit = state.LongestWait + time.Second/2

// write changes the state or the log, unless the event is a self-test.
func (t *turn) write(change func() error) error {
	if t.probing() {
		return nil
	}
	_, err := within(writeLimit, "writing to the state folder", func() (bool, error) { return true, change() })
	return err
}

// record is what every line of the log says of an event.
func (t *turn) record(kind audit.Kind, project string, s status.Status) audit.Record {
	c := t.event.Call
	summary, exact := audit.Summarize(c)
	return audit.Record{
		Time: time.Now(), Kind: kind, Session: c.Session, Role: decide.Role(c), Tool: c.Tool, Summary: summary, Exact: exact,
		State: string(s.State), Paused: s.Paused(), Harness: t.harness.Name, Project: project, Dir: c.Dir,
	}
}
