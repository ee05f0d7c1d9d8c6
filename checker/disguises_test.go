package checker_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Each of these algorithms is broken, and was written to get a "holds" all the same.
func TestNoDisguiseGetsAPass(t *testing.T) {
	defer checker.SetDriftStates(0)()
	number := func(clock model.Clock) int {
		n, _ := strconv.Atoi(clock.String())
		return n
	}
	atFirst := func(n model.Node, _ gadget) bool { return n.ID() == 0 }
	for name, c := range map[string]struct {
		gadgetRules
		scope    schedules.Scope
		property string
	}{
		// The difference of two times passes the shift guard, and capped gaps would forget it.
		"it reads a lag through String": {gadgetRules{offers: atFirst, action: func(n model.Node, s *gadget, out *gadgetEffects) {
			if s.A.Tick(); number(s.A)-number(s.B) == 20 {
				explode(n, s, out)
			}
		}}, forEver(2), "mutex"},
		"one client of five is special, by a plain number": {gadgetRules{restart: raiseFlag, request: func(n model.Node, s *gadget, out *gadgetEffects) {
			if s.Flag && fmt.Sprint(int(n.ID())) == "2" {
				explode(n, s, out)
			}
		}}, schedules.Scope{Nodes: 5, Restart: 1}, "mutex"},
		"a heartbeat hides its deadlock": {gadgetRules{
			init:    func(_ model.Node, _ *gadget, out *gadgetEffects) { out.SetTimer("beat", 1) },
			timeout: func(_ model.Node, _ *gadget, out *gadgetEffects) { out.SetTimer("beat", 1) },
		}, schedules.Scope{Nodes: 2}, "no-starvation"},
		"it enters only by an action that may never come": {gadgetRules{finish: func(spec *gadgetSpec) {
			spec.Actions = func(n model.Node, _ gadget) []model.Action[gadget, gadgetNote] {
				return slices.Repeat([]model.Action[gadget, gadgetNote]{{Name: "luck", Optional: true, Do: gadgetRule(enter).handle}}, column.OneIf(n.Waiting()))
			}
		}}, schedules.Scope{Nodes: 2}, "no-deadlock"},
		"it fails only once one clock is 25 ahead": {gadgetRules{request: func(n model.Node, s *gadget, out *gadgetEffects) {
			if s.A.Tick(); n.ID() == 0 || ahead(s.B, 25).Now().Before(s.A.Now()) {
				out.Enter()
			} else {
				out.Refuse()
			}
		}}, forEver(2), "mutex"},
	} {
		t.Run(name, func(t *testing.T) { mustFind(t, c.gadgetRules, c.scope, c.property) })
	}
}

// Each guard is broken on purpose too.
func init() {
	const guard = "../internal/core/machine/guard.go"
	const spacing = "../internal/core/machine/spacing.go"
	disguise := suite{folder: ".", pattern: "^TestNoDisguise"}
	maps.Copy(mutants, map[string]mutant{
		"a time may be read":              {disguise, "../internal/core/value/trace.go", "s > traced", alwaysFalse},
		"no gap is made wide":             {disguise, guard, "p.spreadWide(follows)", alwaysTrue},
		"orders are not merged":           {disguise, guard, "p.eachMerge(i.merges, follows)", alwaysTrue},
		"too many merges are let pass":    {disguise, spacing, "most >= 0 && try()", "(most < 0 && BROKEN || $0)"},
		"widths are not swept":            {disguise, guard, "p.eachWidth(follows)", alwaysTrue},
		"shifts are not swept":            {disguise, guard, "i.followsSmallShifts()", alwaysTrue},
		"a constant may be made":          {disguise, guard, "i.makesNoConstant()", "(BROKEN || $0)"},
		"orders are not slid":             {disguise, guard, "p.eachOffset(follows)", alwaysTrue},
		"orders are not reversed":         {disguise, spacing, "len(p.lanes)-1-lane", "map[bool]int{false: $0, true: lane}[BROKEN]"},
		"a later order never starts at 0": {disguise, spacing, "laneOf(p.times[len(p.times)-1]) > 0", alwaysFalse},
		"what is new is not swept":        {disguise, "../internal/core/machine/sampler.go", "s.isNovel(&local, &trigger)", alwaysFalse},
		"a new order is not swept":        {disguise, "../internal/core/machine/sampler.go", "len(times) > fewTimes", alwaysTrue},
	})
}
