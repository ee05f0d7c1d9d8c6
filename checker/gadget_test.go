package checker_test

import (
	"errors"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// This file has the parts from which tests make small algorithms, each with one fault.

type gadget struct {
	Flag, Bad bool
	A, B, C   model.Clock
	Own, Got  model.Timestamp
}

type gadgetSpec = model.Spec[gadget, gadgetNote]

type gadgetNote struct{ Time model.Timestamp }

type gadgetEffects = model.Effects[gadgetNote]

// A gadgetRule changes a node's variables in place, and adds to its effects.
type gadgetRule func(n model.Node, s *gadget, out *gadgetEffects)

func (r gadgetRule) handle(n model.Node, s gadget) (_ gadget, out gadgetEffects) {
	if r != nil {
		r(n, &s, &out)
	}
	return s, out
}

type gadgetRules struct {
	init, request, receive, exit, timeout, restart, action gadgetRule
	down                                                   gadgetRule
	offers                                                 func(n model.Node, s gadget) bool // the action
	finish                                                 func(*gadgetSpec)
}

func (r gadgetRules) define() model.Algorithm {
	spec := gadgetSpec{
		Init:    func(n model.Node) (gadget, gadgetEffects) { return r.init.handle(n, gadget{}) },
		Request: r.request.handle, Exit: r.exit.handle, Recover: r.restart.handle,
		Receive: func(n model.Node, s gadget, _ model.NodeID, m gadgetNote) (gadget, gadgetEffects) {
			s.Got = m.Time
			return r.receive.handle(n, s)
		},
		Timeout: func(n model.Node, s gadget, _ string) (gadget, gadgetEffects) { return r.timeout.handle(n, s) },
		Actions: func(n model.Node, s gadget) []model.Action[gadget, gadgetNote] {
			if r.offers == nil || !r.offers(n, s) {
				return nil
			}
			return []model.Action[gadget, gadgetNote]{{Name: "act", Do: r.action.handle}}
		},
	}
	if r.down != nil {
		spec.Down = func(n model.Node, s gadget, _ model.NodeID) (gadget, gadgetEffects) { return r.down.handle(n, s) }
	}
	if r.finish != nil {
		r.finish(&spec)
	}
	return model.Define("gadget", spec)
}

func ahead(clock model.Clock, ticks int) model.Clock {
	for range ticks {
		clock.Tick()
	}
	return clock
}

func explode(model.Node, *gadget, *gadgetEffects)         { panic("the fault") }
func enter(_ model.Node, _ *gadget, out *gadgetEffects)   { out.Enter() }
func raiseFlag(_ model.Node, s *gadget, _ *gadgetEffects) { s.Flag = true }

func explodeIf(trapped func(gadget) bool) gadgetRule {
	return func(n model.Node, s *gadget, out *gadgetEffects) {
		if trapped(*s) {
			explode(n, s, out)
		}
	}
}

func tellOthers(n model.Node, s *gadget, out *gadgetEffects) {
	if n.ID() == 0 {
		out.SendAll(n.Peers(), gadgetNote{s.A.Now()})
	}
}

func tellTwice(n model.Node, s *gadget, out *gadgetEffects) {
	tellOthers(n, s, out)
	tellOthers(n, s, out)
}

func invariantAgainst(broken func(model.View[gadget, gadgetNote]) bool) func(*gadgetSpec) {
	return func(spec *gadgetSpec) {
		spec.Invariants = map[string]func(model.View[gadget, gadgetNote]) error{"own": func(v model.View[gadget, gadgetNote]) error {
			if broken(v) {
				return errors.New("the fault")
			}
			return nil
		}}
	}
}

func mustFind(t *testing.T, rules gadgetRules, scope schedules.Scope, property string) {
	t.Helper()
	report := checkScope(t, rules.define(), scope, property)
	if report.ModelError != nil {
		mustSay(t, report.ModelError.Reason, "the fault")
	} else if result := report.Properties[0]; result.Verdict != checker.Violated {
		t.Errorf("the fault is missed: %+v", result)
	}
}
