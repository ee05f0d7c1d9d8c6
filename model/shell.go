package model

// Generic code is compiled again for each algorithm, in every package that defines one. So this file does only what
// needs the types S and M, which is to call the author's functions. Everything else deals in values of type any: a
// function of the Spec's, a *S for variables, and a *M for a message.

// A shell calls the functions of one Spec.
type shell struct {
	// handle replaces the call's variables by those that a handler returns.
	handle  func(handler any, c *call) effects
	stamp   func(reader any, n Node, vars any) Timestamp
	within  func(bound any, n Node, vars any) bool
	actions func(list any, n Node, vars any) []action
	// test calls the function of a state to reach, or of an invariant.
	test  func(property any, v view) (reached bool, broken error)
	needs func(list any, v view, n Node, vars any) []need
	meets func(metBy, message any) bool
}

// An action is an [Action] without its types.
type action struct {
	name     string
	do       any
	optional bool
}

func shellOf[S, M any]() shell {
	return shell{
		handle: func(handler any, c *call) effects {
			vars := c.vars.Data.(*S)
			var out Effects[M]
			switch f := handler.(type) {
			case func(Node, S, NodeID, M) (S, Effects[M]):
				*vars, out = f(c.node, *vars, c.from, *c.message.Data.(*M))
			case Handler[S, M]:
				*vars, out = f(c.node, *vars)
			case func(Node, S, string) (S, Effects[M]):
				*vars, out = f(c.node, *vars, c.timer)
			case func(Node, S, NodeID) (S, Effects[M]):
				*vars, out = f(c.node, *vars, c.from)
			case func(Node) (S, Effects[M]):
				*vars, out = f(c.node)
			}
			return out.effects
		},
		stamp: func(reader any, n Node, vars any) Timestamp {
			return reader.(func(Node, S) Timestamp)(n, *vars.(*S))
		},
		within: func(bound any, n Node, vars any) bool {
			return bound.(func(Node, S) bool)(n, *vars.(*S))
		},
		actions: func(list any, n Node, vars any) []action {
			offered := list.(func(Node, S) []Action[S, M])(n, *vars.(*S))
			actions := make([]action, len(offered))
			for i, a := range offered {
				actions[i] = action{a.Name, a.Do, a.Optional}
			}
			return actions
		},
		test: func(property any, v view) (bool, error) {
			fits, isStateToReach := property.(func(View[S, M]) bool)
			if isStateToReach {
				return fits(View[S, M]{view: v}), nil
			}
			return false, property.(func(View[S, M]) error)(View[S, M]{view: v})
		},
		needs: func(list any, v view, n Node, vars any) []need {
			stated := list.(func(View[S, M], Node, S) []Need[M])(View[S, M]{view: v}, n, *vars.(*S))
			needs := make([]need, len(stated))
			for i := range stated {
				s := &stated[i]
				needs[i] = need{s.What, s.From, s.Met, s.Note, s.Behind, s.MetBy, s.Routed}
			}
			return needs
		},
		meets: func(metBy, message any) bool {
			return metBy.(func(M) bool)(*message.(*M))
		},
	}
}
