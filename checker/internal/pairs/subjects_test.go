package pairs

import (
	"reflect"
	"slices"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/model"
)

// A variant is an algorithm that asks each peer for permission. The zero value is Ricart and Agrawala's.
type variant struct {
	// These keep it safe.
	requestTicks, receiveTicks int  // beyond the one tick of a request
	store                      int  // where deferred requests are kept: a set, a list, a map, or slots
	entry                      int  // on the last reply, by an action, or by a message to itself
	stampsReplies, greets      bool // a greeting is sent by Init, and ignored

	flaw flaw
	size int // of the flaw: a number of ticks, an id or a number of replies

	shared, timed bool
	capacity      int
}

type flaw string

const (
	noTieBreak     flaw = "ties are not broken"
	yieldsAtGap    flaw = "it yields to a request that is exactly so many ticks ahead of its clock"
	yieldsAtGaps   flaw = "it yields if its clock is one tick ahead of its ticket, and a request two ahead of that"
	comparesDeeply flaw = "it yields to a request that reflection finds to be so many ticks ahead"
	trustsThird    flaw = "a third node's word that it has replied to a peer counts as that peer's reply"
	oneYields      flaw = "one node never defers"
	fewReplies     flaw = "so many replies are enough"
	grantsItself   flaw = "a message to itself lets it in"
	secondToItself flaw = "the second of two messages to itself lets it in, if that comes first"
	initReplies    flaw = "Init sends a reply"
	barges         flaw = "an action lets it in"
	bargesAtGap    flaw = "an action lets it in if the last request was two ticks ahead of its ticket"
	asksTwice      flaw = "a second open request lets it in"
	readersYield   flaw = "a shared request never defers"
)

type vars struct {
	Clock, Asked model.Clock // Asked stays at the ticket
	Awaited      model.NodeSet
	Last         model.Timestamp // of the latest request from a peer, for the flaw that needs it
	Open, Heard  bool            // Heard is for the flaw that sends two messages to itself

	Set   model.NodeSet
	List  []model.Priority
	Map   map[model.NodeID]model.Timestamp
	Slots []bool
}

type message struct {
	Kind  string
	Time  model.Timestamp
	About model.NodeID
}

type effects = model.Effects[message]

func drawVariant(t *rapid.T) variant {
	v := variant{
		requestTicks: rapid.IntRange(0, 2).Draw(t, "request ticks"), receiveTicks: rapid.IntRange(0, 2).Draw(t, "receive ticks"),
		store: rapid.IntRange(0, 3).Draw(t, "store"), entry: rapid.IntRange(0, 2).Draw(t, "entry"),
		stampsReplies: rapid.Bool().Draw(t, "stamps replies"), greets: rapid.Bool().Draw(t, "greets"),
		size: rapid.IntRange(1, 2).Draw(t, "size"),
	}
	if rapid.Bool().Draw(t, "broken") {
		v.flaw = rapid.SampledFrom([]flaw{yieldsAtGap, trustsThird, oneYields, fewReplies, noTieBreak, grantsItself, initReplies, yieldsAtGaps}).Draw(t, "flaw")
	}
	return v
}

func (v variant) algorithm() model.Algorithm {
	spec := model.Spec[vars, message]{
		Init: v.init, Request: v.request, Receive: v.receive, Exit: v.exit, Actions: v.actions,
		Pipelines: v.flaw == asksTwice, Shared: v.shared, Capacity: v.capacity,
	}
	if v.timed {
		spec.Timeout = func(_ model.Node, s vars, _ string) (_ vars, out effects) { return s, out }
	}
	return model.Define("variant", spec)
}

func tick(clock model.Clock, times int) model.Clock {
	for range times {
		clock.Tick()
	}
	return clock
}

func (v variant) init(n model.Node) (s vars, out effects) {
	if v.store == 3 {
		s.Slots = make([]bool, n.Topology().Size())
	}
	if v.greets {
		s.Clock = tick(s.Clock, int(n.ID())%2)
		out.SendAll(n.Peers(), message{Kind: "hello", Time: s.Clock.Now()})
	}
	if v.flaw == initReplies {
		out.SendAll(n.Peers(), message{Kind: "reply"})
	}
	return s, out
}

func (v variant) request(n model.Node, s vars) (_ vars, out effects) {
	if s.Open {
		if n.Waiting() {
			out.Enter()
		}
		return s, out
	}
	s.Clock = tick(s.Clock, 1+v.requestTicks)
	s.Asked, s.Awaited, s.Open = s.Clock, n.Peers(), true
	out.SendAll(n.Peers(), message{Kind: "request", Time: s.Clock.Now()})
	if v.flaw == secondToItself {
		out.Send(n.ID(), message{Kind: "first"})
		out.Send(n.ID(), message{Kind: "second"})
		s.Awaited.Add(n.ID())
	}
	if v.flaw == grantsItself {
		out.Send(n.ID(), message{Kind: "enter"})
	}
	return s, out
}

func (v variant) defers(n model.Node, s vars, from model.NodeID, theirs model.Timestamp) bool {
	mine := model.Priority{Time: s.Asked.Now(), Node: n.ID()}
	number := func(t model.Timestamp) int64 { return reflect.ValueOf(t).Field(1).Int() }
	switch {
	case v.flaw == oneYields && int(n.ID()) == v.size, v.flaw == readersYield && n.Shared():
		return false
	case v.flaw == yieldsAtGap && tick(s.Clock, v.size).Now().Equal(theirs):
		return false
	case v.flaw == yieldsAtGaps && tick(s.Asked, 1).Now().Equal(s.Clock.Now()) && tick(s.Clock, 2).Now().Equal(theirs):
		return false
	case v.flaw == comparesDeeply && number(theirs)-number(s.Clock.Now()) == int64(v.size):
		return false
	case v.flaw == noTieBreak && mine.Time.Equal(theirs):
		return n.Inside()
	}
	return n.Inside() || n.Waiting() && mine.Before(model.Priority{Time: theirs, Node: from})
}

func (v variant) receive(n model.Node, s vars, from model.NodeID, m message) (_ vars, out effects) {
	switch m.Kind {
	case "request":
		deferred := v.defers(n, s, from, m.Time)
		s.Clock.Witness(m.Time)
		s.Clock = tick(s.Clock, v.receiveTicks)
		if v.flaw == bargesAtGap {
			s.Last = m.Time
		}
		if deferred {
			v.note(&s, from, m.Time)
		} else {
			v.reply(n, s, from, &out)
		}
	case "reply":
		s.Clock.Witness(m.Time)
		s.Awaited.Remove(from)
	case "told":
		s.Awaited.Remove(m.About)
	case "first":
		s.Heard = true
	case "second":
		s.Awaited.Remove(n.ID())
	}
	ready := v.ready(n, s)
	early := m.Kind == "second" && !s.Heard
	switch {
	case n.Waiting() && (m.Kind == "enter" || early), ready && v.entry == 0:
		out.Enter()
	case ready && v.entry == 2 && m.Kind == "reply":
		out.Send(n.ID(), message{Kind: "enter"})
	}
	if !s.Open {
		s.Asked = s.Clock
	}
	return s, out
}

func (v variant) ready(n model.Node, s vars) bool {
	enough := v.flaw == fewReplies && n.Peers().Without(s.Awaited).Len() >= v.size
	return n.Waiting() && (s.Awaited.IsEmpty() || enough)
}

func (v variant) note(s *vars, from model.NodeID, time model.Timestamp) {
	switch v.store {
	case 0:
		s.Set.Add(from)
	case 1:
		s.List = append(s.List, model.Priority{Time: time, Node: from})
		slices.SortFunc(s.List, model.Priority.Compare)
	case 2:
		s.Map[from] = time
	default:
		s.Slots[from] = true
	}
}

func (v variant) reply(n model.Node, s vars, to model.NodeID, out *effects) {
	m := message{Kind: "reply"}
	if v.stampsReplies {
		m.Time = s.Clock.Now()
	}
	out.Send(to, m)
	if v.flaw == trustsThird && n.Topology().Size() > 2 && n.ID() == 2 && to < 2 {
		out.Send(to, message{Kind: "told", About: 1 - to})
	}
}

func (v variant) exit(n model.Node, s vars) (_ vars, out effects) {
	for peer := range n.Peers().All() {
		_, mapped := s.Map[peer]
		listed := slices.ContainsFunc(s.List, func(p model.Priority) bool { return p.Node == peer })
		if s.Set.Has(peer) || mapped || listed || v.store == 3 && s.Slots[peer] {
			v.reply(n, s, peer, &out)
		}
	}
	return vars{Clock: s.Clock, Asked: s.Clock, Slots: make([]bool, len(s.Slots))}, out
}

func (v variant) actions(n model.Node, s vars) []model.Action[vars, message] {
	atGap := v.flaw == bargesAtGap && tick(s.Asked, 2).Now().Equal(s.Last)
	if !n.Waiting() || !atGap && v.flaw != barges && (v.entry != 1 || !v.ready(n, s)) {
		return nil
	}
	return []model.Action[vars, message]{{Name: "enter", Do: func(_ model.Node, s vars) (_ vars, out effects) {
		out.Enter()
		return s, out
	}}}
}
