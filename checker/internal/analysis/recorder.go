package analysis

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A recorder turns the steps of the search into those of a trace. A stored state does not know which send a message came
// from, and its times and node ids may have been renamed, so the recorder follows each message through the run.
type recorder struct {
	inFlight []posting                   // oldest first, in the terms of the present stored state
	sent     int                         // how many messages so far
	real     [tables.MostSymmetric]uint8 // for each node of the present stored state, its id there xor its real id
}

type posting struct {
	from, to uint8
	marked   bool
	message  value.Value
	age      int
	serial   int
}

func (r *recorder) realID(node uint8) int {
	if node >= tables.MostSymmetric {
		return int(node)
	}
	return int(node ^ r.real[node])
}

// start records each node's Init. It calls posted, if that is not nil, with the real link of each message that is sent.
func (r *recorder) start(g *graph.Graph, posted func(from, to int)) {
	for _, m := range g.Inits {
		r.post(g, m, posted)
	}
	r.rename(g, g.InitRenaming)
}

// record notes a step. For one that takes a message, it returns the serial number of that send, and whether it passes
// an older one. Of equal messages it takes the first that was sent.
func (r *recorder) record(g *graph.Graph, step successor.ExplainedMove, posted func(from, to int)) (serial int, overtakes bool) {
	r.rename(g, successor.Renaming{Capped: step.Widened})
	switch about := step.About(); {
	case about.Message:
		message, marked, age := g.Tables.Message(step.Message()), step.Message()&tables.Marked != 0, g.Tables.Age(step.Message())
		onLink := func(p posting) bool { return p.from == step.From && p.to == step.Node }
		at := slices.IndexFunc(r.inFlight, func(p posting) bool {
			return onLink(p) && p.marked == marked && p.message == message && p.age == age
		})
		serial = r.inFlight[at].serial
		overtakes = about.Delivers && slices.ContainsFunc(r.inFlight[:at], onLink)
		if !about.Copies {
			r.inFlight = slices.Delete(r.inFlight, at, at+1)
		}
	case step.Has(successor.LosesSent):
		r.inFlight = slices.DeleteFunc(r.inFlight, func(p posting) bool { return p.from == step.Node && p.to != step.Node })
	case about.Global:
		for i := range r.inFlight {
			r.inFlight[i].age = min(r.inFlight[i].age+1, g.Scope.MaxDelay)
		}
	}
	r.post(g, step.Move, posted)
	r.rename(g, step.After)
	return serial, overtakes
}

func (r *recorder) post(g *graph.Graph, m successor.Move, posted func(from, to int)) {
	for _, send := range g.Tables.Effect(m.Effect).Sends {
		r.inFlight = append(r.inFlight, posting{m.Node, send.To, m.Has(successor.Watches), g.Tables.Message(send.Message), 0, r.sent})
		r.sent++
		if posted != nil {
			posted(r.realID(m.Node), r.realID(send.To))
		}
	}
}

func (r *recorder) rename(g *graph.Graph, how successor.Renaming) {
	if how == (successor.Renaming{}) {
		return
	}
	for i := range r.inFlight {
		p := &r.inFlight[i]
		p.message = p.message.Shift(-int64(how.Shift)).Retime(g.Tables.Replacer(how.Capped))
		if how.Nodes != 0 {
			p.message = g.Tables.RenameMessage(p.message, how.Nodes)
			p.from, p.to = uint8(how.Nodes.At(int(p.from))), uint8(how.Nodes.At(int(p.to)))
		}
	}
	before := *r
	for node := range r.real {
		r.real[how.Nodes.At(node)] = uint8(how.Nodes.At(node) ^ before.realID(uint8(node)))
	}
}

// trace turns a run from the first state into the steps of a trace.
func trace(g *graph.Graph, run []successor.ExplainedMove) []scope.Step {
	var ordinals []int // by serial number
	sentOn := map[[2]int]int{}
	posted := func(from, to int) {
		sentOn[[2]int{from, to}]++
		ordinals = append(ordinals, sentOn[[2]int{from, to}])
	}
	var r recorder
	r.start(g, posted)
	steps := make([]scope.Step, len(run))
	for i, step := range run {
		about := step.About()
		steps[i] = scope.Step{Kind: about.Kind, Node: r.realID(step.Node), LosesSent: step.Has(successor.LosesSent)}
		from := r.realID(step.From) // Recording the step may rename the nodes.
		serial, _ := r.record(g, step, posted)
		switch {
		case about.Message:
			steps[i].From = from
			steps[i].Send = ordinals[serial]
		case about.Asks:
			steps[i].Shared = step.Argument == 1
		case about.Acts:
			steps[i].Action = g.Tables.Name(step.Argument)
		case about.Fires:
			steps[i].Timer = g.Tables.Name(step.Argument)
		case about.Global:
			steps[i].Node = 0
		}
	}
	return steps
}
