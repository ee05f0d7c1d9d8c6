package checker

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/schedules"
)

// The plan is a pure function, so these tests make up the evidence and search nothing.

// An ending makes up the way in which a search ends.
type ending func(*evidence)

func finishes(e *evidence) { e.size.Complete, e.unproven = true, nil }
func doubts(e *evidence)   { e.size.Complete = true }
func hasCuts(e *evidence)  { e.size.Complete, e.unproven, e.size.Cut = true, nil, 1 }
func expires(e *evidence)  { e.stop.Cause = TimeLimit }
func endless(e *evidence)  { e.stop.Cause, e.drifts = Endless, true }
func errs(e *evidence)     { e.failure = new(Failure) }
func stalls(e *evidence)   { e.size.Complete, e.stall.run = true, new(Counterexample) }

func refusing(e *evidence) {
	finishes(e)
	e.refused = true
}

func outgrows(e *evidence) {
	if e.gaveWay = e.probe; !e.probe {
		e.stop.Cause = StateLimit
	}
}

func drifts(e *evidence) {
	if e.drifts, e.gaveWay = true, e.yields; !e.yields {
		finishes(e)
	}
}

func unsuits(e *evidence) { e.giveWay(e.reductions) }

func violates(e *evidence) {
	for _, p := range e.properties {
		e.witnesses[p] = witness{run: new(Counterexample)}
	}
}

func misleads(e *evidence) {
	e.size.Complete = true
	for _, p := range e.properties {
		e.unreal[p] = true
	}
}

func taskFor(t *testing.T, name string, config Config) task {
	t.Helper()
	algorithm, _ := algos.Lookup(name)
	made, err := newTask(algorithm, config, false)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// follow takes a plan to its end.
func follow(t *testing.T, plan task, end ending) (done []searched) {
	for next, more := nextSearch(plan, nil); more; next, more = nextSearch(plan, done) {
		e := newEvidence(next)
		end(e)
		if done = append(done, e.sumUp()); len(done) > 5*len(methods) {
			t.Fatal("the plan does not end")
		}
	}
	return done
}

func TestThePlan(t *testing.T) {
	three := schedules.Scope{Nodes: 3}
	unbounded := schedules.Scope{Nodes: 2, Requests: schedules.Unbounded}
	many := schedules.Scope{Nodes: 5}
	delayed := schedules.Scope{Nodes: 3, MaxDelay: 1}
	for _, c := range []struct {
		name       string
		scope      schedules.Scope
		properties string
		full       bool
		endings    []ending // the last one repeats
		want       string
		verdict    Verdict // on the last property
	}{
		{"a reduced graph is enough", three, "mutex", false, []ending{finishes}, "glued", Holds},
		{"a glued run is shortened", three, "mutex", false, []ending{violates}, "glued; full", Violated},
		{"a glued run stands if that fails", three, "mutex", false, []ending{violates, outgrows}, "glued; full", Violated},
		{"no larger graph follows a limit", three, "mutex", false, []ending{outgrows}, "glued", Inconclusive},
		{"the full graph stands in for a glued one", three, "mutex", false, []ending{unsuits, finishes}, "glued; full", Holds},
		{"ages rule out gluing", delayed, "mutex", false, []ending{finishes}, "full", Holds},
		{"Full allows one method", three, "mutex,fifo-fairness", true, []ending{finishes}, "full; full apart", Holds},
		{"a small scope is probed", three, "mutex,fifo-fairness", false, []ending{finishes}, "probe; probe apart", Holds},
		{"a large one is then glued", three, "fifo-fairness", false, []ending{outgrows, finishes}, "probe; glued apart", Holds},
		{"its run is shortened without a count", three, "fifo-fairness", false, []ending{outgrows, violates}, "probe; glued apart; full apart", Violated},
		{"a cycle needs the full graph", three, "no-starvation", false, []ending{doubts, finishes}, "glued; full", Holds},
		{"part of that graph may show a lasso", three, "no-starvation", false, []ending{outgrows}, "glued; full", Inconclusive},
		{"a cut step hides a lasso", three, "no-starvation", false, []ending{hasCuts}, "glued", Inconclusive},
		{"a cut step only qualifies mutex", three, "mutex", false, []ending{hasCuts}, "glued", Holds},
		{"a stall is shortened", three, "no-deadlock", false, []ending{stalls}, "glued; full", Inconclusive},
		{"drift calls for a cap", unbounded, "mutex", false, []ending{drifts}, "glued; glued, gaps of 2", Holds},
		{"so does an endless graph", unbounded, "mutex", false, []ending{endless, finishes}, "glued; glued, gaps of 2", Holds},
		{"an unreal run widens the cap", unbounded, "mutex", false, []ending{drifts, misleads, finishes}, "glued; glued, gaps of 2; glued, gaps of 3", Holds},
		{"exact times have the last word", unbounded, "mutex", false, []ending{drifts, misleads, misleads, misleads, outgrows},
			"glued; glued, gaps of 2; glued, gaps of 3; glued, gaps of 4; glued, to the end", Inconclusive},
		{"a visible gap rules out every cap", unbounded, "mutex", false, []ending{drifts, unsuits, finishes}, "glued; glued, gaps of 2; glued, to the end", Holds},
		{"a model error is shortened", three, "mutex", false, []ending{errs}, "glued; full", Inconclusive},
		{"a model error takes back a verdict", three, "fifo-fairness,mutex", false, []ending{finishes, errs}, "probe; probe apart", Inconclusive},
		{"many nodes are proved by pairs", many, "mutex", false, []ending{finishes}, "pairs", Holds},
		{"a failed proof leaves the search", many, "mutex", false, []ending{unsuits, violates}, "pairs; glued; full", Violated},
		{"a proof decides nothing else", many, "mutex,no-deadlock", false, []ending{finishes, outgrows}, "pairs; glued", Inconclusive},
		{"availability comes last", three, "no-starvation,availability", false, []ending{doubts, doubts, refusing},
			"glued; full; probe apart", Holds},
		{"nothing follows the time limit", three, "mutex,fifo-fairness", false, []ending{expires}, "probe", Inconclusive},
	} {
		names := strings.Split(c.properties, ",")
		plan := taskFor(t, "ricart-agrawala", Config{Scope: c.scope, Properties: names, Full: c.full})
		var made []string
		done := follow(t, plan, func(e *evidence) {
			if e.symmetric {
				e.giveWay(reductions{symmetric: true}) // The algorithm breaks ties by id.
				return
			}
			c.endings[min(len(made), len(c.endings)-1)](e)
			made = append(made, e.name+map[bool]string{true: " apart"}[e.apart])
		})
		last := plan.properties[slices.Index(property.Names(plan.properties), names[len(names)-1])]
		if got, verdict := strings.Join(made, "; "), rule(plan, last, done).verdict; got != c.want || verdict != c.verdict {
			t.Errorf("%s: the plan is %q and ends in %q, not %q and %q", c.name, got, verdict, c.want, c.verdict)
		}
	}
}

// mayDecide says once more, and apart from the table of methods, what each reduction is sound for.
func mayDecide(s searched, t task, p property.Property) bool {
	namesNodes := p.Own() || p.Kind == property.TimestampOrder || p.Lassos && t.scope.Requests == schedules.Unbounded
	switch {
	case t.Full && !s.unreduced(), s.reduce && t.scope.MaxDelay > 0, s.symmetric && namesNodes:
		return false
	case s.pairs && (p.Kind != property.Mutex || t.scope.Faulty() || t.system.HasTimeout):
		return false
	case s.gap > 0 && (!t.scope.Shifts() || p.Future || p.Kind == property.Reachable || p.Own() && s.reduce):
		return false
	}
	return s.apart || !p.History && !p.Future
}

func TestNothingHoldsWithoutAFinishedSearchThatMayDecideIt(t *testing.T) {
	var tasks []task
	for _, name := range []string{"singhal", "lease"} {
		for _, within := range []schedules.Scope{{Nodes: 3}, {Nodes: 3, Requests: schedules.Unbounded}, {Nodes: 3, Requests: schedules.Unbounded, MaxDelay: 1}} {
			for _, full := range []bool{false, true} {
				plan := taskFor(t, name, Config{Scope: within, Full: full})
				plan.properties = append(plan.properties, property.Property{Name: "own", Kind: property.Reachable})
				tasks = append(tasks, plan)
			}
		}
	}
	endings := []ending{finishes, finishes, doubts, hasCuts, expires, endless, errs, stalls, outgrows, drifts, drifts, drifts, unsuits, violates, misleads}
	random := rand.New(rand.NewPCG(1, 2))
	clearers := map[string]bool{}
	for range 6000 {
		plan := tasks[random.IntN(len(tasks))]
		plan.properties = filter(plan.properties, func(property.Property) bool { return random.IntN(2) == 0 })
		finished := map[property.Property][]searched{} // by what the endings did, and not by the findings
		violated := map[property.Property]bool{}
		done := follow(t, plan, func(e *evidence) {
			end := endings[random.IntN(len(endings))]
			if e.gap > 0 && random.IntN(2) == 0 {
				end = misleads // The widest caps are seldom reached otherwise.
			}
			end(e)
			e.refused = true
			for _, p := range e.properties {
				violated[p] = violated[p] || e.witnesses[p].run != nil
				hidden := (p.Lassos || p.Future) && e.size.Cut > 0 || p.Kind == property.NoDeadlock && e.stall.run != nil
				if e.size.Complete && e.seeks(p) && !slices.Contains(e.unproven, p) && !hidden {
					finished[p] = append(finished[p], e.searched)
				}
			}
		})
		for _, p := range plan.properties {
			r := rule(plan, p, done)
			if violated[p] && r.verdict != Violated {
				t.Fatalf("%s has a run, but is %q after %s", p.Name, r.verdict, namesOf(done))
			}
			if r.status != cleared {
				if r.verdict == Holds {
					t.Fatalf("%s holds with the status %d", p.Name, r.status)
				}
				continue
			}
			clearers[r.by.name] = true
			if modelErrorIn(done) != nil || !slices.ContainsFunc(finished[p], func(s searched) bool { return mayDecide(s, plan, p) }) {
				t.Fatalf("%s is %q in %v after %s", p.Name, r.verdict, plan.scope, namesOf(done))
			}
		}
	}
	for _, m := range methods {
		if !clearers[m.name] {
			t.Errorf("the method %q never cleared a property", m.name)
		}
	}
}

func namesOf(done []searched) (names string) {
	for _, s := range done {
		names += fmt.Sprint(s.name, property.Names(s.properties), "; ")
	}
	return names
}
