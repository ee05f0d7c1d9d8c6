package checker_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// This file draws random programs and scopes.

// evenly draws a number below n. Rapid's own integers favour small values, which would make most rules do nothing.
func evenly(t *rapid.T, n int, label string) (drawn int) {
	for range 6 {
		drawn *= 2
		if rapid.Bool().Draw(t, label) {
			drawn++
		}
	}
	return drawn * n / 64
}

func oneIn(t *rapid.T, n int, label string) bool { return evenly(t, n, label) == n-1 }

func drawProgram(t *rapid.T, nodes int) program {
	p := program{
		Coins: make([]int, nodes), Rules: make([][phases][occasions]rule, nodes),
		Timed: oneIn(t, 3, "timed"), Hoards: !oneIn(t, 4, "spends"), Eager: oneIn(t, 2, "eager"), Opens: oneIn(t, 2, "opens"),
		Forgets: oneIn(t, 3, "forgets"), Fidgets: oneIn(t, 10, "fidgets"),
		Actions: max(0, evenly(t, 5, "actions")-2), Bounded: oneIn(t, 10, "bounded"),
		Tripwire: [2]int{evenly(t, nodes, "tripwire"), 1 + evenly(t, phases-1, "tripwire")},
	}
	for range 1 + evenly(t, 3, "coins") {
		p.Coins[evenly(t, nodes, "owner")]++
	}
	quiet := 2 + evenly(t, 6, "quiet")
	for node := range p.Rules {
		for phase := range phases {
			for occasion := range onTimeout {
				r := rule{Advance: max(0, evenly(t, phases+1, "advance")-1), Kind: evenly(t, 2, "kind"), Enter: oneIn(t, 2, "enter")}
				if !oneIn(t, quiet, "silent") {
					r.Send = 1 + evenly(t, 4*nodes-3, "receiver")/4
				}
				p.Rules[node][phase][occasion] = r
			}
		}
	}
	if oneIn(t, 4, "panics") {
		p.Rules[evenly(t, nodes, "node")][1+evenly(t, phases-1, "phase")][evenly(t, onTimeout, "occasion")].Panic = true
	}
	p.Optional = oneIn(t, 3, "optional")
	return p
}

// eachRule changes every rule of a program.
func (p *program) eachRule(change func(r *rule, occasion int)) {
	for node := range p.Rules {
		for phase := range phases {
			for occasion := range occasions {
				change(&p.Rules[node][phase][occasion], occasion)
			}
		}
	}
}

// addTime gives a subject timers, and the other parts of a lock that people run.
func (s *subject) addTime(t *rapid.T) {
	p, scope := s.program, &s.scope
	p.Timers = !oneIn(t, 5, "untimed")
	p.Notices = oneIn(t, 2, "notices")
	p.Tokens = oneIn(t, 2, "tokens")
	p.Timed = p.Timed || p.Tokens
	p.Actions /= 2
	if !p.Tokens {
		p.Shared = oneIn(t, 3, "shared")
		p.Capacity = 2 * evenly(t, 2, "capacity")
	}
	p.Reads = p.Timers && oneIn(t, 2, "reads")
	p.eachRule(func(r *rule, occasion int) {
		if occasion >= onTimeout {
			*r = rule{Advance: evenly(t, 2, "advance"), Send: evenly(t, 2, "send"), Enter: oneIn(t, 2, "enter")}
		}
		r.Timer = max(0, evenly(t, 8, "timer")-4)
		r.Quit = oneIn(t, 6, "quit")
		r.Reads = p.Reads && r.Timer == 0
		if r.Reads && occasion >= onFree && occasion < onAction {
			r.Send = 0 // Such a delivery would be silent, but that it reads a timer.
		}
	})
	if scope.Nodes > 2 && oneIn(t, 2, "server") {
		p.Servers = 1
		if scope.PerNode != nil {
			scope.PerNode = scope.PerNode[:2]
		}
	}
	scope.Lose, scope.Duplicate, scope.Crash = 0, 0, 0
	budgets := []*int{&scope.Crash, &scope.Pause, &scope.ClockJump, &scope.ClockLag, &scope.Restart, &scope.Restart, &scope.Cancel, &scope.Duplicate}
	if p.Timers { // These need a timer that runs, so fewer of the subjects that have their budget can use it.
		budgets = append(budgets, &scope.Pause, &scope.ClockJump, &scope.ClockJump, &scope.ClockLag, &scope.ClockLag)
	}
	for range (2 + evenly(t, 6, "faults")) / 3 {
		*budgets[evenly(t, len(budgets), "fault")]++
	}
	scope.MaxDelay = max(0, evenly(t, 5, "max-delay")-2)
	if oneIn(t, 4, "placed") {
		scope.FaultsAt = "1"
	}
}

// makeAlike gives every node the same rules, and then may change one of them.
func (s *subject) makeAlike(t *rapid.T) {
	p := s.program
	p.Alike = true
	p.Opens, p.Fidgets, p.Bounded = false, false, false // Each of these singles out a node.
	for node := range p.Rules {
		p.Rules[node] = p.Rules[0]
	}
	if s.scope.PerNode != nil {
		s.scope.PerNode, s.scope.Requests = nil, 1
	}
	if oneIn(t, 2, "odd") {
		odd := &p.Rules[evenly(t, len(p.Rules), "node")][evenly(t, phases, "phase")][evenly(t, onAction, "occasion")]
		odd.Advance, odd.Enter = odd.Advance+1, !odd.Enter
	}
}

// addTicks has a subject's rules tick, so that with unbounded requests its times drift apart.
func (s *subject) addTicks(t *rapid.T) {
	p := s.program
	p.Timed = true
	p.Ticks = true
	p.Apart = oneIn(t, 4, "apart")
	p.Bounded = false
	p.eachRule(func(r *rule, occasion int) {
		if occasion < onAction { // An action that ticks and changes nothing rules out capped gaps.
			r.Ticks, r.Peek = max(0, evenly(t, 9, "ticks")-5), max(0, evenly(t, 12, "peek")-8)
		}
	})
	s.scope.PerNode = nil
	s.scope.Requests = schedules.Unbounded
	s.scope.MaxClock = 0
}

func drawScope(t *rapid.T) schedules.Scope {
	scope := schedules.Scope{Nodes: 2 + evenly(t, 3, "nodes")/2, Network: schedules.FIFO}
	if oneIn(t, 2, "reorders") {
		scope.Network = schedules.Reorder
	}
	if oneIn(t, 3, "unbounded") {
		scope.Requests = schedules.Unbounded
	} else {
		for range scope.Nodes {
			scope.PerNode = append(scope.PerNode, (1+evenly(t, 4, "requests"))/2)
		}
		scope.PerNode[0] = max(1, scope.PerNode[0])
	}
	if oneIn(t, 6, "max-clock") {
		scope.MaxClock = 1 + evenly(t, 3, "max-clock")
	}
	if oneIn(t, 3, "faulty") {
		budgets := []*int{&scope.Lose, &scope.Duplicate, &scope.Crash}
		for range 1 + evenly(t, 3, "faults")/2 {
			*budgets[evenly(t, 3, "fault")]++
		}
	}
	scope.Partition = scope.Lose == 0 && oneIn(t, 8, "partition")
	return scope
}

// A subject is an algorithm in a scope.
type subject struct {
	algorithm model.Algorithm
	scope     schedules.Scope
	program   *program
}

func (s subject) GoString() string {
	return fmt.Sprintf("%s in %v: %+v", s.algorithm.Name(), s.scope, s.program)
}

// subjects are mostly random programs, and otherwise built-in algorithms in a random scope.
var subjects = rapid.Custom(func(t *rapid.T) subject {
	s := subject{scope: drawScope(t)}
	if all := algos.All(); oneIn(t, 5, "built in") {
		s.algorithm, s.scope.Topology = all[evenly(t, len(all), "algorithm")], "line"
		s.scope.Nodes += s.algorithm.Servers()
		if _, err := s.scope.Resolve(s.algorithm); err != nil || oneIn(t, 2, "complete") {
			s.scope.Topology = "complete"
		}
	} else {
		s.program = new(drawProgram(t, s.scope.Nodes))
		if oneIn(t, 2, "time") {
			s.addTime(t)
		}
		if oneIn(t, 4, "alike") {
			s.makeAlike(t)
		}
		s.algorithm = s.program.algorithm()
	}
	if s.algorithm.Pipelines() && s.scope.Cancel == 0 && oneIn(t, 6, "pipelined") {
		s.scope.Pipeline = 2
	}
	if s.scope.MaxDelay == 0 && oneIn(t, 12, "delay for handover") {
		s.scope.MaxDelay = 1
	}
	if s.scope.MaxDelay > 0 {
		s.scope.MaxIdle = 1 + evenly(t, 3, "max-idle")
	}
	return s
})

// harsh subjects are small, and aim at what the others seldom meet.
var harsh = rapid.Custom(func(t *rapid.T) subject {
	s := subject{program: new(drawProgram(t, 2))}
	s.program.eachRule(func(r *rule, _ int) { r.Panic = false })
	if oneIn(t, 2, "tries") {
		s.makeTryLock(t)
	} else {
		s.hush(t)
	}
	s.algorithm = s.program.algorithm()
	return s
})

// makeTryLock has a client with no coin refuse its request, and ask the other for one. A few rules stay as they were
// drawn, so that a client may be locked out late in a run, or not at all.
func (s *subject) makeTryLock(t *rapid.T) {
	p := s.program
	p.Tries = true
	p.Eager = true
	p.Timed = oneIn(t, 6, "timed")
	p.eachRule(func(r *rule, occasion int) {
		if oneIn(t, 8, "as drawn") {
			return
		}
		r.Send = 0
		if occasion == onRequest || occasion == onFree {
			r.Send = 1
			r.Kind = 0
		}
	})
	s.scope = drawScope(t)
	s.scope.Nodes = 2
	s.scope.PerNode = []int{1, 1 + evenly(t, 2, "requests")}
	s.scope.Requests = 0
}

// hush has a subject's deliveries change only their receiver's variables. Beside those comes a step with which they do not
// always commute: a tick, where they read a timer, or else a crash or a restart of their sender.
func (s *subject) hush(t *rapid.T) {
	p, scope := s.program, &s.scope
	scope.PerNode = []int{1, evenly(t, 2, "requests")}
	p.Coins = []int{2, evenly(t, 2, "coins")}
	p.Opens = true
	p.Forgets = false
	p.Actions = 0
	p.Notices = true
	switch {
	case oneIn(t, 2, "timers"):
		p.Timers = true
		p.Reads = true
		scope.Pause = evenly(t, 2, "pause")
	case oneIn(t, 2, "crash"):
		scope.Crash = 1
	default:
		scope.Restart = 1
	}
	p.eachRule(func(r *rule, occasion int) {
		switch {
		case occasion == onRequest:
			r.Send = 1
			r.Timer = 2
		case occasion >= onTimeout:
			*r = rule{Advance: evenly(t, phases, "advance"), Send: evenly(t, 2, "send")}
		case occasion >= onFree:
			r.Send = 0
			r.Reads = p.Reads
		}
	})
}

// checkSubjects checks a property on both kinds of subject.
func checkSubjects(t *testing.T, property func(*rapid.T, subject)) {
	rapid.Check(t, func(t *rapid.T) {
		property(t, subjects.Draw(t, "subject"))
		if oneIn(t, 2, "also a harsh one") {
			property(t, harsh.Draw(t, "subject"))
		}
	})
}
