package pairs

import (
	"encoding/binary"
	"sync"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A form is a cut state or a message, with each time replaced by its place among the form's own. Equal forms are one
// pointer. Its number depends on which worker came first, so nothing that is reported may depend on that.
type form struct {
	number uint64
	// message is set for a message, which is never cut or renamed.
	message value.Value
	// These are for a cut state.
	inside, shared bool
}

// forms holds each form once. It is safe for concurrent use.
type forms struct {
	lock           sync.Mutex
	cuts, messages map[string]*form
}

func (f *forms) ofCut(key []byte, inside, shared bool) *form {
	return f.intern(&f.cuts, string(key), form{inside: inside, shared: shared})
}

func (f *forms) ofMessage(message value.Value) *form {
	return f.intern(&f.messages, string(message), form{message: message})
}

func (f *forms) intern(among *map[string]*form, key string, fresh form) *form {
	f.lock.Lock()
	defer f.lock.Unlock()
	if known := (*among)[key]; known != nil {
		return known
	}
	if *among == nil {
		*among = map[string]*form{}
	}
	made := fresh
	made.number = uint64(len(f.cuts) + len(f.messages) + 1)
	(*among)[key] = &made
	return &made
}

// A term is a form whose times have places in some larger order. The zero value stands for no message.
type term struct {
	*form
	at places
}

func (t term) spread(onto places) term  { return term{t.form, t.at.spread(onto)} }
func (t term) squeeze(kept places) term { return term{t.form, t.at.squeeze(kept)} }

func (t term) appendKey(key []byte) []byte {
	if t.form == nil {
		return append(key, 0)
	}
	key = binary.AppendUvarint(key, t.number)
	return binary.AppendUvarint(key, uint64(t.at))
}

// A situation is a cut state and the peer's message that it takes, if any, in an order that has only their times.
type situation struct{ cut, message term }

func situationOf(cut, message term) situation {
	both := cut.at | message.at
	return situation{cut.squeeze(both), message.squeeze(both)}
}

// An offer is a situation with a message, which the search of the pair has met.
type offer struct {
	situation
	round int // the first in which the nodes know of it
}

// A rule is one step of a node as one peer sees it, in an order that has only the rule's times.
type rule struct {
	before, message, after term
	sends                  []term // to the peer
	round                  int    // the first in which the pair knows of it
}

func (r *rule) situation() situation { return situationOf(r.before, r.message) }

func (r *rule) places() places {
	all := r.before.at | r.message.at | r.after.at
	for _, sent := range r.sends {
		all |= sent.at
	}
	return all
}

// tighten drops the places that no part of the rule takes.
func (r *rule) tighten() {
	kept := r.places()
	r.before = r.before.squeeze(kept)
	r.message = r.message.squeeze(kept)
	r.after = r.after.squeeze(kept)
	for i, sent := range r.sends {
		r.sends[i] = sent.squeeze(kept)
	}
}

// idle reports whether the peer sees nothing of the step.
func (r *rule) idle() bool { return r.before == r.after && r.message.form == nil && len(r.sends) == 0 }

func (r *rule) appendKey(key []byte) []byte {
	key = r.before.appendKey(key)
	key = r.message.appendKey(key)
	key = r.after.appendKey(key)
	for _, sent := range r.sends {
		key = sent.appendKey(key)
	}
	return key
}
