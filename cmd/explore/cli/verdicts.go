package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

// This file words what each verdict of check covers, and what the ladder gave up. It goes by the report's fields, and
// reads none of its sentences.

// covers ends the line of a verdict.
func (c checkAnswer) covers(p report.Property) string {
	switch {
	case p.Verdict == checker.Violated && p.Run != nil:
		return fmt.Sprintf("%s, with %v", length(p.Run), p.Trace.Scope)
	case p.Verdict == checker.Violated: // Only a state to reach is violated without a run, or holds with a reason.
		return "reached in no run " + c.extent(p)
	case p.Verdict == checker.Holds && p.Reason != "":
		return fmt.Sprintf("in some run of %v. %s", *p.Scope, p.Reason)
	case p.Verdict == checker.Holds && !c.onLadder():
		return "in every run " + c.extent(p) + method(p)
	case p.Verdict == checker.Holds:
		return c.extent(p)
	case p.Verdict == checker.Inconclusive:
		return c.doubt(p)
	}
	return p.Reason
}

// method names a proof, which says more than a search of the same scope. The other methods are for --verbose.
func method(p report.Property) string {
	if p.Proved() {
		return " (" + report.ByPairs + ")"
	}
	return ""
}

func (c checkAnswer) onLadder() bool { return !scope.Scope(c.config.Scope).HasSize() }

func (c checkAnswer) extent(p report.Property) string {
	if !c.onLadder() {
		return fmt.Sprintf("of %v", c.Scopes[0].Scope)
	}
	return reach(p, c.algorithm.Servers()+2)
}

func (c checkAnswer) doubt(p report.Property) string {
	flag := limit.Flag(c.StopOf(p))
	switch {
	case c.ModelError != nil:
		return "a model error ended the search"
	case flag != "":
		return fmt.Sprintf("stopped by %s, with %v", flag, *p.Scope)
	case c.StopOf(p) != "":
		return fmt.Sprintf("stopped early, with %v", *p.Scope)
	}
	return "see above"
}

// reach words the rungs on which a verdict rests, as in "up to 3 nodes × 1 request, and 2 nodes × any number". It says
// "up to" only if nothing smaller was left out or given up, from the fewest nodes that have two clients.
func reach(p report.Property, fewest int) string {
	var plain, pipelined []schedules.Scope
	for _, s := range p.Scopes {
		if s.Pipeline > 1 {
			pipelined = append(pipelined, s)
		} else {
			plain = append(plain, s)
		}
	}
	groups := groupByRequests(plain)
	gapless := !slices.ContainsFunc(plain, func(s schedules.Scope) bool { return hasGapBelow(s, plain, p.Unfinished, fewest) })
	var parts []string
	for i, group := range groups {
		nodes := nodeRange(group)
		if gapless {
			nodes = strconv.Itoa(group[len(group)-1].Nodes)
		}
		parts = append(parts, nodes+" nodes × "+requestsInWords(group[0], i == 0))
	}
	text := "with " + series(parts)
	switch {
	case p.Proved() && len(groups) == 1 && groups[0][0].Requests == schedules.Unbounded:
		text = "on " + nodeRange(groups[0]) + " nodes, for any number of requests"
	case gapless && len(plain) > 1:
		text = "up to " + series(parts)
	}
	text += method(p)
	if pipelined == nil {
		return text
	}
	largest := slices.MaxFunc(pipelined, report.ByRequests)
	if plain == nil {
		return fmt.Sprintf("with %d nodes × %s, pipelined", largest.Nodes, requestsInWords(largest, true))
	}
	return fmt.Sprintf("%s; pipelined, %d nodes × %s", text, largest.Nodes, requestsInWords(largest, false))
}

// groupByRequests keeps the scope with most requests for each number of nodes, since a client need not make them all.
// It groups those by their requests, fewest first, and each group rises by its nodes.
func groupByRequests(scopes []schedules.Scope) (groups [][]schedules.Scope) {
	for _, s := range slices.SortedFunc(slices.Values(scopes), report.ByRequests) {
		outdone := slices.ContainsFunc(scopes, func(other schedules.Scope) bool {
			return other.Nodes == s.Nodes && report.Requests(other) > report.Requests(s)
		})
		last := len(groups) - 1
		switch {
		case outdone:
		case last >= 0 && groups[last][0].Requests == s.Requests:
			groups[last] = append(groups[last], s)
		default:
			groups = append(groups, []schedules.Scope{s})
		}
	}
	return groups
}

// hasGapBelow reports whether "up to" a scope would claim one that did not hold.
func hasGapBelow(top schedules.Scope, held []schedules.Scope, unfinished []report.Unfinished, fewest int) bool {
	for nodes := fewest; nodes < top.Nodes; nodes++ {
		if !slices.ContainsFunc(held, func(s schedules.Scope) bool { return s.Nodes == nodes && report.Requests(s) >= report.Requests(top) }) {
			return true
		}
	}
	return slices.ContainsFunc(unfinished, func(rung report.Unfinished) bool {
		return rung.Scope.Pipeline <= 1 && rung.Scope.Nodes <= top.Nodes && report.Requests(rung.Scope) <= report.Requests(top)
	})
}

// nodeRange gives "3", "2 to 5" or "2 and 4".
func nodeRange(group []schedules.Scope) string {
	var counts []int
	for _, s := range group {
		counts = append(counts, s.Nodes)
	}
	counts = slices.Compact(counts)
	last := len(counts) - 1
	if last > 0 && counts[last]-counts[0] == last {
		return fmt.Sprintf("%d to %d", counts[0], counts[last])
	}
	return words.List(counts)
}

// requestsInWords gives "2 requests" or "any number of requests", and the noun only where it is first needed.
func requestsInWords(s schedules.Scope, noun bool) string {
	switch {
	case s.Requests == schedules.Unbounded && noun:
		return "any number of requests"
	case s.Requests == schedules.Unbounded:
		return "any number"
	case noun:
		return words.Count(s.Requests, "request")
	}
	return strconv.Itoa(s.Requests)
}

// series gives "a, b, and c". The last comma keeps apart items that have an "and" of their own.
func series(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + ", and " + items[last]
}

// A givenUp is a rung of the ladder, with the properties that it did not decide.
type givenUp struct {
	scope      schedules.Scope
	properties []string
	// spared are the properties whose verdicts lose nothing by it.
	spared []string
}

// whose says which properties the rung was given up for, unless that is all of them.
func (g givenUp) whose() string {
	const fewNames = 2
	switch {
	case g.spared == nil:
		return ""
	case len(g.properties) <= min(len(g.spared), fewNames):
		return " for " + words.List(g.properties)
	case len(g.spared) <= fewNames:
		return " except for " + words.List(g.spared)
	}
	return " for some properties"
}

// givenUpSentence names every rung that was given up. Those that concern the same properties stand together.
func givenUpSentence(rungs []givenUp) string {
	var order []string
	sizes := map[string][]string{}
	for _, rung := range rungs {
		whose := rung.whose()
		if sizes[whose] == nil {
			order = append(order, whose)
		}
		sizes[whose] = append(sizes[whose], grid.Size(rung.scope))
	}
	var clauses []string
	for _, whose := range order {
		clauses = append(clauses, "on "+words.List(sizes[whose])+whose)
	}
	return "Gave up " + series(clauses) + "."
}

func (c checkAnswer) givenUp() (rungs []givenUp) {
	for _, search := range c.Scopes {
		rung := givenUp{scope: search.Scope}
		isRung := func(s schedules.Scope) bool { return report.SameScope(s, search.Scope) }
		for _, p := range c.Properties {
			switch {
			case slices.ContainsFunc(p.Unfinished, func(u report.Unfinished) bool { return isRung(u.Scope) }):
				rung.properties = append(rung.properties, p.Name)
			case p.Verdict == checker.Violated || slices.ContainsFunc(p.Scopes, isRung):
				rung.spared = append(rung.spared, p.Name)
			}
		}
		if rung.properties != nil {
			rungs = append(rungs, rung)
		}
	}
	return rungs
}

// further gives the arguments that search the lowest rung that has an end. One with unbounded requests may have none,
// so it gets a limit, which also takes the search past the point at which it seems endless.
func (c checkAnswer) further(rungs []givenUp) []string {
	const states = 5_000_000
	bounded := slices.IndexFunc(rungs, func(rung givenUp) bool { return rung.scope.Requests != schedules.Unbounded })
	rung := rungs[max(bounded, 0)]
	args := append([]string{"check"}, algorithmArgs(c.algorithm)...)
	args = append(args, briefArgs(rung.scope)...)
	if c.config.Properties != nil || len(rung.properties) == 1 && rung.spared != nil {
		args = append(args, "--property", strings.Join(rung.properties, ","))
	}
	if c.config.Full {
		args = append(args, "--full")
	}
	if bounded < 0 {
		args = append(args, "--max-states", strconv.Itoa(states))
	}
	return args
}

// briefArgs gives the flags of a scope, without those that only repeat a default.
func briefArgs(s schedules.Scope) []string {
	args := scope.Scope(s).Args()
	for flag, usual := range map[string]string{"--requests": "1", "--network": string(schedules.FIFO)} {
		at := slices.Index(args, flag)
		if at >= 0 && args[at+1] == usual {
			args = slices.Delete(args, at, at+2)
		}
	}
	return args
}
