package model_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

type session struct {
	Clock model.Clock
	Tries int
}

type client struct {
	Name    string
	Session session
}

func TestAClockThatIsResetIsNamedWithItsCure(t *testing.T) {
	keep := func(_ model.Node, s client) (_ client, out effects) { return s, out }
	sound := model.Spec[client, string]{
		Init: func(n model.Node) (client, effects) { return keep(n, client{}) },
		Request: func(_ model.Node, s client) (_ client, out effects) {
			s.Session.Clock.Tick()
			out.Enter()
			return s, out
		},
		Exit:    keep,
		Receive: func(n model.Node, s client, _ model.NodeID, _ string) (client, effects) { return keep(n, s) },
	}
	zeroes, recovers := sound, sound
	zeroes.Exit = func(n model.Node, s client) (client, effects) {
		s.Session = session{}
		return keep(n, s)
	}
	recovers.Recover = keep
	for _, c := range []struct {
		spec     model.Spec[client, string]
		restarts int
		want     string
	}{
		{zeroes, 0, `Exit handler resets the logical time in the variable Session\.Clock, .* Keep Session\.Clock when you clear`},
		{sound, 1, `restart, which runs Init, resets the logical time in the variable Session\.Clock, .* Set Spec\.Recover to a handler that keeps`},
		{recovers, 1, `^$`},
	} {
		scope := schedules.Scope{Nodes: 2, Requests: schedules.Unbounded, Restart: c.restarts}
		report, err := checker.Check(t.Context(), model.Define("resets", c.spec), checker.Config{Scope: scope, Properties: []string{"mutex"}})
		if err != nil {
			t.Fatal(err)
		}
		var reason string
		if report.ModelError != nil {
			reason = report.ModelError.Reason
		}
		mustMatch(t, reason, c.want)
	}
}

func TestOnlyAHandlerMayReadATimer(t *testing.T) {
	s := idle()
	s.Bounds = map[string]func(model.Node, int) bool{"soon": func(n model.Node, _ int) bool { return n.TicksLeft("t") < 3 }}
	mustMatch(t, modelError(t, s), "TicksLeft is called, which only a handler")
}
