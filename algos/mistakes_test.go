package algos_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/algos/maekawa"
	ra "github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/algos/singhal"
	"github.com/turnstile-mc/turnstile/algos/suzukikasami"
	"github.com/turnstile-mc/turnstile/model"
)

func TestExploreCatchesImplementersMistakes(t *testing.T) {
	verifyMistakes(t, "Mistakes in textbook algorithms", map[string]func(string) model.Algorithm{
		"one-reply":       oneReplyCountsForAll,
		"current-clock":   comparesCurrentClock,
		"both-reply":      repliesOnATie,
		"both-defer":      defersOnATie,
		"follow-up-reply": followsUpWithAReply,
		"unrecorded-exit": recordsNothingOnExit,
		"no-requeue":      dropsAYieldedRequest,
	})
}

func oneReplyCountsForAll(name string) model.Algorithm {
	spec := ra.Spec()
	spec.Receive = func(n model.Node, s ra.State, from model.NodeID, m ra.Message) (ra.State, model.Effects[ra.Message]) {
		if m.Kind == ra.Reply {
			s.Awaited = model.NodeSet{}
		}
		return ra.Spec().Receive(n, s, from, m)
	}
	return model.Define(name, spec)
}

func comparesCurrentClock(name string) model.Algorithm {
	spec := ra.Spec()
	spec.Receive = func(n model.Node, s ra.State, from model.NodeID, m ra.Message) (_ ra.State, out model.Effects[ra.Message]) {
		ticket := s.Ticket
		s.Clock.Witness(m.Time)
		s.Ticket = s.Clock.Now()
		s, out = ra.Spec().Receive(n, s, from, m)
		s.Ticket = ticket
		return s, out
	}
	return model.Define(name, spec)
}

// ties reports whether a request has the timestamp of the one with which the node waits.
func ties(n model.Node, s ra.State, m ra.Message) bool {
	return m.Kind == ra.Request && n.Waiting() && m.Time.Equal(s.Ticket)
}

func repliesOnATie(name string) model.Algorithm {
	spec := ra.Spec()
	spec.Receive = func(n model.Node, s ra.State, from model.NodeID, m ra.Message) (_ ra.State, out model.Effects[ra.Message]) {
		if ties(n, s, m) {
			out.Send(from, ra.Message{Kind: ra.Reply})
			return s, out
		}
		return ra.Spec().Receive(n, s, from, m)
	}
	return model.Define(name, spec)
}

func defersOnATie(name string) model.Algorithm {
	spec := ra.Spec()
	spec.Receive = func(n model.Node, s ra.State, from model.NodeID, m ra.Message) (_ ra.State, out model.Effects[ra.Message]) {
		if ties(n, s, m) {
			s.Deferred.Add(from)
			return s, out
		}
		return ra.Spec().Receive(n, s, from, m)
	}
	return model.Define(name, spec)
}

func followsUpWithAReply(name string) model.Algorithm {
	spec := singhal.Spec()
	spec.Receive = func(n model.Node, s singhal.State, from model.NodeID, m singhal.Message) (_ singhal.State, out model.Effects[singhal.Message]) {
		s, correct := singhal.Spec().Receive(n, s, from, m)
		for to, sent := range correct.Sends() {
			out.Send(to, singhal.Message{Kind: singhal.Reply, Time: sent.Time})
		}
		return s, out
	}
	return model.Define(name, spec)
}

func recordsNothingOnExit(name string) model.Algorithm {
	spec := suzukikasami.Spec()
	spec.Exit = func(_ model.Node, s suzukikasami.State) (_ suzukikasami.State, out model.Effects[suzukikasami.Message]) {
		return s, out
	}
	return model.Define(name, spec)
}

func dropsAYieldedRequest(name string) model.Algorithm {
	spec := maekawa.SandersSpec()
	correct := spec.Receive
	spec.Receive = func(n model.Node, s maekawa.State, from model.NodeID, m maekawa.Message) (maekawa.State, model.Effects[maekawa.Message]) {
		if m.Kind == maekawa.Yield {
			m.Kind = maekawa.Release
		}
		return correct(n, s, from, m)
	}
	return model.Define(name, spec)
}
