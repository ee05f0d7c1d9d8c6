package model_test

import (
	"fmt"
	"maps"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/model"
)

// doing returns a handler that has the given effects.
func doing(deeds ...func(*effects)) model.Handler[int, string] {
	return func(_ model.Node, s int) (_ int, out effects) {
		for _, deed := range deeds {
			deed(&out)
		}
		return s, out
	}
}

func setting(name string, ticks int) func(*effects) {
	return func(out *effects) { out.SetTimer(name, ticks) }
}

func timed() spec {
	s := idle()
	s.Timeout = func(_ model.Node, s int, _ string) (_ int, out effects) { return s, out }
	return s
}

// call runs one handler of node 0, which has its first variables.
func call(t *testing.T, s spec, local machine.Local, kind machine.TriggerKind) (machine.Answer, *machine.Error) {
	t.Helper()
	system := bind(t, model.Define("one call", s), 3)
	first, _ := system.Call(machine.Local{}, machine.Trigger{Kind: machine.Init}, machine.NoRepeat)
	local.Vars = first.Vars
	return system.Call(local, machine.Trigger{Kind: kind}, machine.OneRepeat)
}

var enter, refuse, revoke = (*effects).Enter, (*effects).Refuse, (*effects).Revoke

func TestEffectsThatNoNodeCanHave(t *testing.T) {
	waiting, inside, both := machine.Local{Waiting: 1}, machine.Local{Inside: true}, machine.Local{Waiting: 1, Inside: true}
	for _, c := range []struct {
		local           machine.Local
		handler, settle model.Handler[int, string]
		says            string
	}{
		{waiting, doing(revoke), nil, "revoked while it is not inside"},
		{inside, doing(revoke), doing(revoke), "revoked twice"},
		{waiting, doing(enter, revoke), nil, "enters and is then revoked"},
		{both, doing(enter), doing(revoke), "enters and is then revoked"},
		{inside, doing(refuse), nil, "refuses with no request waiting"},
		{waiting, doing(refuse), doing(refuse), "refuses with no request waiting"},
		{waiting, doing(refuse, enter), nil, "enters with no request waiting"},
		{waiting, doing(setting("t", 0)), nil, "set to 0 ticks"},
		{waiting, doing(setting("t", 30_000)), nil, "use 1 to 1000"},
		{waiting, doing(setting("\xff", 1)), nil, "UTF-8"},
		{both, doing(revoke), doing(enter), "^<nil>$"},
	} {
		s := timed()
		s.Request, s.Settle = c.handler, c.settle
		_, err := call(t, s, c.local, machine.Request)
		mustMatch(t, err, c.says)
	}

	s := idle()
	s.Request = doing(setting("lease", 1))
	_, err := call(t, s, waiting, machine.Request)
	mustMatch(t, err, `"lease".*set Spec.Timeout`)

	s.Request, s.Token = doing(enter), func(model.Node, int) (none model.Timestamp) { return none }
	_, err = call(t, s, waiting, machine.Request)
	mustMatch(t, err, "Token returns none")
	_, err = call(t, s, inside, machine.Exit)
	mustMatch(t, err, "^<nil>$")
}

func TestTheLastChangeToATimerCounts(t *testing.T) {
	s := timed()
	s.Request = doing(setting("b", 1), setting("a", 2), setting("b", 3))
	s.Settle = doing(func(out *effects) { out.StopTimer("a") })
	answer, _ := call(t, s, machine.Local{Waiting: 1}, machine.Request)
	if diff := cmp.Diff([]machine.Timer{{Name: "a"}, {Name: "b", Ticks: 3}}, answer.Timers); diff != "" {
		t.Error(diff)
	}
	_, out := doing(setting("a", 2), revoke, refuse)(model.Node{}, 0)
	mustMatch(t, fmt.Sprint(maps.Collect(out.Timers()), out.Revokes(), out.Refusals()), `^map\[a:2\] true 1$`)
}

func TestSettleSeesWhatTheHandlerDidToTheClient(t *testing.T) {
	for want, c := range map[string]struct {
		local machine.Local
		deed  func(*effects)
	}{
		"false true true":                         {machine.Local{Waiting: 1, Shared: true}, enter},
		"false false false":                       {machine.Local{Waiting: 1, Shared: true}, refuse},
		"true false false":                        {machine.Local{Waiting: 1, Inside: true}, revoke},
		`^false false false \{0, 1\} \{2\} true$`: {machine.Local{Inside: true}, revoke},
	} {
		s, saw := idle(), ""
		s.Servers, s.Request = 2, doing(c.deed)
		s.Settle = func(n model.Node, s int) (_ int, out effects) {
			saw = fmt.Sprint(n.Waiting(), n.Inside(), n.Shared(), n.Servers(), n.Clients(), n.IsServer())
			return s, out
		}
		if _, err := call(t, s, c.local, machine.Request); err != nil {
			t.Fatal(err)
		}
		mustMatch(t, saw, want)
	}
}

func TestWithoutRecoverARestartRunsInitAndNoSettle(t *testing.T) {
	s := timed()
	s.Init = func(n model.Node) (int, effects) { return doing(setting("init", 1))(n, 0) }
	s.Settle = doing(setting("settle", 1))
	answer, _ := call(t, s, machine.Local{}, machine.Recover)
	mustMatch(t, answer.Timers, `^\[\{init 1\}\]$`)
	s.Recover = doing(setting("recover", 1))
	answer, _ = call(t, s, machine.Local{}, machine.Recover)
	mustMatch(t, answer.Timers, `^\[\{recover 1\} \{settle 1\}\]$`)
}

func TestAViewSkipsTheNoticeOfACrash(t *testing.T) {
	s := idle()
	s.Invariants = map[string]func(view) error{"quiet": func(v view) error {
		for m := range v.InFlight() {
			return fmt.Errorf("%q is in flight", m)
		}
		if link := v.Link(1, 0); link != nil {
			return fmt.Errorf("the link holds %q", link)
		}
		return nil
	}}
	complaint, err := bind(t, model.Define("quiet", s), 2).Judge("quiet", oneState{message: machine.Notice}, machine.NoRepeat)
	if complaint != "" || err != nil {
		t.Error(complaint, err)
	}
}

func TestBadSettingsNameTheirCure(t *testing.T) {
	for says, change := range map[string]func(*spec){
		"-1 Servers: use 0 to 255": func(s *spec) { s.Servers = -1 },
		"Capacity -2: use 1":       func(s *spec) { s.Capacity = -2 },
		"Shared and Pipelines":     func(s *spec) { s.Shared, s.Pipelines = true, true },
	} {
		s := idle()
		change(&s)
		mustMatch(t, machine.Of(model.Define("bad", s)).Flaw, says)
	}
	s := idle()
	s.Servers = 3
	_, err := machine.Bind(machine.Of(model.Define("crowded", s)), "", 3, false)
	mustMatch(t, err, "has 3 servers.*use 5 nodes")
}

func TestCopiesOfEffectsGoTheirOwnWaysAtLinearCost(t *testing.T) {
	var first effects
	first.SendAll(model.SetOf(0, 1), "both")
	second := first
	first.Send(0, "first")
	second.Send(0, "second")
	mustMatch(t, fmt.Sprint(maps.Collect(first.Sends()), maps.Collect(second.Sends())), `^map\[0:first 1:both\] map\[0:second 1:both\]$`)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 5000 {
		first.Send(0, "more")
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 30<<20 {
		t.Errorf("5,000 sends allocate %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}
