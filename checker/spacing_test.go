package checker_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
)

// The algorithms here look at logical times in other ways than through their methods.

// A baton is a token that carries its sender's own clock.
type baton struct {
	passes int
	time   model.Timestamp
}

type runner struct {
	Clock  model.Clock
	Has    bool
	Passes int
	Last   baton // the last that this node sent
}

// relay has two nodes pass a token, and counts the passes up to a number. Each clock ticks on its own node's requests, and
// no method ever compares the two. Once the count is full, a node drops a token that it takes for the last that it sent.
func relay(passes int, drops func(got, last baton) bool) model.Algorithm {
	type effects = model.Effects[baton]
	pass := func(n model.Node, s runner) (_ runner, out effects) {
		s.Last = baton{min(s.Passes+1, passes), s.Clock.Now()}
		out.Send(1-n.ID(), s.Last)
		return runner{Clock: s.Clock, Last: s.Last}, out
	}
	return model.Define("relay", model.Spec[runner, baton]{
		Init: func(n model.Node) (_ runner, out effects) { return runner{Has: n.ID() == 0}, out },
		Request: func(_ model.Node, s runner) (_ runner, out effects) {
			s.Clock.Tick()
			return s, out
		},
		Receive: func(_ model.Node, s runner, _ model.NodeID, m baton) (_ runner, out effects) {
			s.Has = m.passes < passes || s.Last.time.IsNone() || !drops(m, s.Last)
			s.Passes = m.passes
			s.Last = baton{}
			return s, out
		},
		Exit: pass,
		Settle: func(n model.Node, s runner) (_ runner, out effects) {
			if s.Has && n.Waiting() {
				out.Enter()
			}
			return s, out
		},
		Actions: func(n model.Node, s runner) []model.Action[runner, baton] {
			if !s.Has || n.Inside() {
				return nil
			}
			return []model.Action[runner, baton]{{Name: "pass", Do: pass}}
		},
	})
}

func byReflection(time model.Timestamp) int64 { return reflect.ValueOf(time).Field(1).Int() - 1 }

func byPrinting(time model.Timestamp) (stamp int64) {
	var hidden any = time // go vet would refuse to print the time itself as a number.
	_, err := fmt.Sscanf(fmt.Sprintf("%d", hidden), "{[] %d}", &stamp)
	if err != nil {
		panic(err)
	}
	return stamp - 1
}

func mustDeadlock(t *testing.T, algorithm model.Algorithm, leastSteps int) {
	t.Helper()
	report := checkScope(t, algorithm, forEver(2), "no-deadlock")
	if report.ModelError != nil {
		t.Fatal(report.ModelError.Reason)
	}
	result := report.Properties[0]
	if result.Verdict != checker.Violated || len(result.Counterexample.Trace.Steps) < leastSteps {
		t.Errorf("got %+v, want a deadlock in %d steps or more", result, leastSteps)
	}
}

func TestExploreTimesOfTwoNodesThatAreComparedAsData(t *testing.T) {
	for name, same := range map[string]func(a, b baton) bool{
		"DeepEqual": func(a, b baton) bool { return reflect.DeepEqual(a, b) },
		"Sprint":    func(a, b baton) bool { return fmt.Sprint(a) == fmt.Sprint(b) },
	} {
		for _, passes := range []int{25, 100} {
			t.Run(fmt.Sprint(name, " after ", passes), func(t *testing.T) {
				if passes == 100 {
					slow.Skip(t, "the exact search takes seconds")
				}
				mustDeadlock(t, relay(passes, same), 2*passes)
			})
		}
	}
}

func TestExploreADifferenceOfTimesThatIsReadAsANumber(t *testing.T) {
	for name, number := range map[string]func(model.Timestamp) int64{"reflection": byReflection, "%d": byPrinting} {
		for _, lag := range []int64{25, 100} {
			t.Run(fmt.Sprint(name, " of ", lag), func(t *testing.T) {
				defer checker.SetDriftStates(0)()
				algorithm := relay(0, func(got, last baton) bool { return number(got.time)-number(last.time) == lag })
				if lag == 25 {
					mustDeadlock(t, algorithm, 25)
					return
				}
				// The exact search gives up before the times are so far apart.
				result := checkScope(t, algorithm, forEver(2), "no-deadlock").Properties[0]
				if result.Verdict != checker.Inconclusive {
					t.Errorf("got %+v", result)
				}
			})
		}
	}
}

// askAbout puts some times to a handler that enters if it sees something in them, with the guards for capped gaps.
func askAbout(t *testing.T, times []int64, sees func([]model.Timestamp) bool, repeats machine.Repeats) *machine.Error {
	t.Helper()
	type effects = model.Effects[string]
	spec := inert[[]model.Timestamp]()
	spec.Init = func(model.Node) (s []model.Timestamp, out effects) {
		for _, time := range times {
			var clock model.Clock
			*(*int64)(reflect.ValueOf(&clock).UnsafePointer()) = time
			s = append(s, clock.Now())
		}
		return s, out
	}
	spec.Request = func(_ model.Node, s []model.Timestamp) (_ []model.Timestamp, out effects) {
		if sees(s) {
			out.Enter()
		}
		return s, out
	}
	system, err := machine.Bind(machine.Of(model.Define("peeks", spec)), "complete", 2, true)
	if err != nil {
		t.Fatal(err)
	}
	first, failure := system.Call(machine.Local{}, machine.Trigger{Kind: machine.Init}, machine.NoRepeat)
	if failure != nil {
		t.Fatal(failure)
	}
	_, _, failure = system.CallOnOrder(machine.Local{Vars: first.Vars, Waiting: 1}, machine.Trigger{Kind: machine.Request}, repeats)
	return failure
}

func TestNoDisguiseGetsPastTheGuardOnSpacing(t *testing.T) {
	type times = []model.Timestamp
	const lane = 1 << value.LaneShift
	lag := func(s times, from, to int) int64 { return byReflection(s[to]) - byReflection(s[from]) }
	var manyLanes []int64
	for i := range int64(7) {
		manyLanes = append(manyLanes, i*lane)
	}
	for name, c := range map[string]struct {
		times   []int64
		sees    func(times) bool
		repeats machine.Repeats // the sweep comes with ManyRepeats
	}{
		"two orders are equal":            {[]int64{0, 3, lane + 1}, func(s times) bool { return reflect.DeepEqual(s[1], s[2]) }, machine.NoRepeat},
		"a later order is at its start":   {[]int64{lane}, func(s times) bool { return reflect.DeepEqual(s[0], model.Clock{}.Now()) }, machine.NoRepeat},
		"a gap is wide":                   {[]int64{0, 2}, func(s times) bool { return lag(s, 0, 1) > 1e6 }, machine.NoRepeat},
		"the first order is far ahead":    {[]int64{0, lane}, func(s times) bool { return lag(s, 1, 0) > 1e6 }, machine.NoRepeat},
		"the orders are too many to try":  {manyLanes, func(times) bool { return false }, machine.NoRepeat},
		"a time is turned into text":      {[]int64{0}, func(s times) bool { return s[0].String() == "1000" }, machine.NoRepeat},
		"a gap has one width":             {[]int64{0, 2, 4}, func(s times) bool { return lag(s, 1, 2) == 128 }, machine.ManyRepeats},
		"one gap is wide, and one narrow": {[]int64{0, 2, 3}, func(s times) bool { return lag(s, 0, 1) > 1e6 && lag(s, 1, 2) == 1 }, machine.ManyRepeats},
		"two orders have one distance":    {[]int64{0, 2, lane}, func(s times) bool { return lag(s, 1, 2) == 128 }, machine.ManyRepeats},
		"a time is a constant":            {[]int64{0}, func(s times) bool { return reflect.DeepEqual(s[0], ahead(model.Clock{}, 1000).Now()) }, machine.ManyRepeats},
		"a time has one number":           {[]int64{500}, func(s times) bool { return byReflection(s[0]) == 100 }, machine.ManyRepeats},
	} {
		if askAbout(t, c.times, c.sees, c.repeats) == nil {
			t.Errorf("a handler can see that %s", name)
		}
	}
	honest := func(s times) bool { return s[0].Before(s[1]) && !reflect.DeepEqual(s[0], s[1]) && !s[2].Equal(s[3]) }
	failure := askAbout(t, []int64{0, 2, lane, lane + 1}, honest, machine.ManyRepeats)
	if failure != nil {
		t.Errorf("a handler that sees only the order gets %v", failure)
	}
}

// The first questions of a search are swept, but this handler looks at the difference only much later.
func TestNoDisguiseGetsAPassByComingLate(t *testing.T) {
	defer checker.SetDriftStates(0)()
	algorithm := relay(12, func(got, last baton) bool { return byReflection(got.time)-byReflection(last.time) == 15 })
	mustDeadlock(t, algorithm, 24)
}

func TestNoDisguiseOfAnInvariantGetsAPass(t *testing.T) {
	defer checker.SetDriftStates(0)()
	mustFind(t, gadgetRules{
		offers: func(n model.Node, _ gadget) bool { return n.ID() == 0 },
		action: func(_ model.Node, s *gadget, _ *gadgetEffects) { s.A.Tick() },
		finish: invariantAgainst(func(v model.View[gadget, gadgetNote]) bool {
			return byPrinting(v.Vars(0).A.Now())-byPrinting(v.Vars(1).A.Now()) >= 25
		}),
	}, forEver(2), "own")
}

// The count is first full while the two times are equal, and no sweep changes the order of the times that it is given.
func TestNoDisguiseGetsAPassByComingLateInOneOrder(t *testing.T) {
	type effects = model.Effects[baton]
	const passes = 100
	pass := func(n model.Node, s runner) (_ runner, out effects) {
		s.Last = baton{time: s.Clock.Now()}
		out.Send(1-n.ID(), s.Last)
		return s, out
	}
	mustDeadlock(t, model.Define("late", model.Spec[runner, baton]{
		Init: func(n model.Node) (s runner, out effects) {
			if n.ID() == 0 {
				return pass(n, s)
			}
			return s, out
		},
		Request: func(_ model.Node, s runner) (_ runner, out effects) {
			s.Clock.Tick()
			return s, out
		},
		Exit: pass,
		Receive: func(n model.Node, s runner, _ model.NodeID, m baton) (_ runner, out effects) {
			if s.Passes == passes && byReflection(m.time)-byReflection(s.Last.time) == 7 {
				return s, out
			}
			s.Passes = min(s.Passes+1, passes)
			if !n.Waiting() {
				return pass(n, s)
			}
			out.Enter()
			return s, out
		},
	}), 2*passes)
}
