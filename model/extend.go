package model

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Extended is the variables of a Spec that [Extend] has given room for more. Stories show the fields of both parts
// side by side.
type Extended[S, X any] struct {
	_     value.Joined
	Base  S
	Extra X
}

// Extend returns the same algorithm with more variables, of type X, for a variant to use:
//
//	spec := model.Extend[retries](ricartagrawala.Spec())
//
// Every function of the base sees Base only, and leaves Extra as it is. Extra starts as the zero value, and is lost in
// a restart unless the variant wraps Recover to keep it.
func Extend[X, S, M any](base Spec[S, M]) Spec[Extended[S, X], M] {
	spec := embedding[S, M, Extended[S, X], M]{
		baseVars:    func(s Extended[S, X]) S { return s.Base },
		withVars:    func(s Extended[S, X], vars S) Extended[S, X] { return Extended[S, X]{Base: vars, Extra: s.Extra} },
		baseMessage: func(m M) (M, bool) { return m, true },
		message:     func(m M) M { return m },
	}.spec(base)
	if keep := spec.Recover; keep != nil {
		spec.Recover = func(n Node, s Extended[S, X]) (Extended[S, X], Effects[M]) {
			return keep(n, value.Copy(Extended[S, X]{Base: s.Base}))
		}
	}
	return spec
}

// ExtendMessages returns the same algorithm with room for more kinds of message. A message is then a value of any
// type: the base's own, or one that the variant declares, sends, and picks out in Receive:
//
//	spec := model.ExtendMessages(ricartagrawala.Spec())
//	receive := spec.Receive
//	spec.Receive = func(n model.Node, s ricartagrawala.State, from model.NodeID, m any) (...) {
//		if probe, ok := m.(Probe); ok { ... }
//		return receive(n, s, from, m)
//	}
//
// The base's invariants do not see the new messages, and to pass one to its Receive is a model error.
func ExtendMessages[S, M any](base Spec[S, M]) Spec[S, any] {
	return embedding[S, M, S, any]{
		baseVars: func(s S) S { return s },
		withVars: func(_, vars S) S { return vars },
		baseMessage: func(m any) (message M, ok bool) {
			message, ok = m.(M)
			return message, ok || m == nil && any(message) == nil // M may be an interface, and the message nil.
		},
		message: func(m M) any { return m },
	}.spec(base)
}

// An embedding places a base's variables S and messages M inside a variant's variables T and messages N.
type embedding[S, M, T, N any] struct {
	baseVars    func(T) S
	withVars    func(T, S) T
	baseMessage func(N) (M, bool)
	message     func(M) N
}

// spec carries every field of the base over. A function that the base lacks stays nil.
func (e embedding[S, M, T, N]) spec(base Spec[S, M]) Spec[T, N] {
	spec := Spec[T, N]{
		Request: e.handler(base.Request), Exit: e.handler(base.Exit), Settle: e.handler(base.Settle),
		Recover: e.handler(base.Recover), Cancel: e.handler(base.Cancel),
		Timeout: embedWithArgument(e, base.Timeout), Down: embedWithArgument(e, base.Down),
		Ticket: embedReader(e, base.Ticket), Token: embedReader(e, base.Token),
		Bounds:     mapValues(base.Bounds, func(f func(Node, S) bool) func(Node, T) bool { return embedReader(e, f) }),
		Invariants: embedProperties(e, base.Invariants), Reachable: embedProperties(e, base.Reachable),
		Accepts: base.Accepts, Describe: base.Describe, Pipelines: base.Pipelines, Servers: base.Servers, Capacity: base.Capacity,
		Shared: base.Shared, Promises: append([]string(nil), base.Promises...), Rule: base.Rule, Summary: base.Summary,
	}
	if base.Init != nil {
		spec.Init = func(n Node) (T, Effects[N]) {
			var zero T
			vars, out := base.Init(n)
			return e.withVars(value.Copy(zero), vars), e.effects(out)
		}
	}
	if base.Receive != nil {
		spec.Receive = func(n Node, s T, from NodeID, m N) (T, Effects[N]) {
			message, ok := e.baseMessage(m)
			if !ok {
				panic(machine.Misuse(fmt.Sprintf("the base algorithm is given a message of type %T: handle it in the variant's Receive", m)))
			}
			vars, out := base.Receive(n, e.baseVars(s), from, message)
			return e.withVars(s, vars), e.effects(out)
		}
	}
	if base.Actions != nil {
		spec.Actions = func(n Node, s T) (actions []Action[T, N]) {
			for _, action := range base.Actions(n, e.baseVars(s)) {
				actions = append(actions, Action[T, N]{Name: action.Name, Do: e.handler(action.Do), Optional: action.Optional})
			}
			return actions
		}
	}
	if base.Needs != nil {
		spec.Needs = func(v View[T, N], n Node, s T) (needs []Need[N]) {
			for _, need := range base.Needs(e.view(v), n, e.baseVars(s)) {
				needs = append(needs, e.need(need))
			}
			return needs
		}
	}
	return spec
}

func (e embedding[S, M, T, N]) handler(base Handler[S, M]) Handler[T, N] {
	if base == nil {
		return nil
	}
	return func(n Node, s T) (T, Effects[N]) {
		vars, out := base(n, e.baseVars(s))
		return e.withVars(s, vars), e.effects(out)
	}
}

func embedWithArgument[S, M, T, N, A any](e embedding[S, M, T, N], base func(Node, S, A) (S, Effects[M])) func(Node, T, A) (T, Effects[N]) {
	if base == nil {
		return nil
	}
	return func(n Node, s T, argument A) (T, Effects[N]) {
		vars, out := base(n, e.baseVars(s), argument)
		return e.withVars(s, vars), e.effects(out)
	}
}

func embedReader[S, M, T, N, R any](e embedding[S, M, T, N], base func(Node, S) R) func(Node, T) R {
	if base == nil {
		return nil
	}
	return func(n Node, s T) R { return base(n, e.baseVars(s)) }
}

func embedProperties[S, M, T, N, R any](e embedding[S, M, T, N], base map[string]func(View[S, M]) R) map[string]func(View[T, N]) R {
	return mapValues(base, func(test func(View[S, M]) R) func(View[T, N]) R {
		return func(v View[T, N]) R { return test(e.view(v)) }
	})
}

// mapValues never returns nil, so that a variant can add to the result.
func mapValues[A, B any](from map[string]A, convert func(A) B) map[string]B {
	to := map[string]B{}
	for name, item := range from {
		to[name] = convert(item)
	}
	return to
}

func (e embedding[S, M, T, N]) effects(base Effects[M]) Effects[N] {
	out := base.effects
	out.last = nil
	for _, sent := range base.effects.appendSends(nil) {
		message := e.message(*sent.message.(*M))
		out.last = &send{sent.to, &message, out.last}
	}
	return Effects[N]{effects: out}
}

func (e embedding[S, M, T, N]) need(base Need[M]) Need[N] {
	need := Need[N]{What: base.What, From: base.From, Met: base.Met, Note: base.Note, Behind: base.Behind, Routed: base.Routed}
	if base.MetBy != nil {
		need.MetBy = func(m N) bool {
			message, ok := e.baseMessage(m)
			return ok && base.MetBy(message)
		}
	}
	return need
}

func (e embedding[S, M, T, N]) view(variant View[T, N]) View[S, M] {
	base := variant.view
	base.lens = &baseLens[S, M, T, N]{embedding: e, variant: base.lens}
	return View[S, M]{view: base}
}

// A baseLens looks through the variant's own lens, if that is the base of another, and then finds the base's part.
type baseLens[S, M, T, N any] struct {
	embedding embedding[S, M, T, N]
	variant   lens
}

func (l *baseLens[S, M, T, N]) vars(outer any) any {
	if l.variant != nil {
		outer = l.variant.vars(outer)
	}
	return new(l.embedding.baseVars(*outer.(*T)))
}

func (l *baseLens[S, M, T, N]) message(outer any) any {
	if l.variant != nil {
		outer = l.variant.message(outer)
	}
	if outer == nil {
		return nil
	}
	message, isOfBase := l.embedding.baseMessage(*outer.(*N))
	if !isOfBase {
		return nil
	}
	return &message
}
