package checker_test

import "maps"

func init() {
	const folder = "internal/pairs/"
	flaws := suite{folder: "./" + folder, pattern: "^TestConditionsOfPairs$"}
	scopes := suite{folder: "./" + folder, pattern: "^TestConditionsOfPairsOnTheScope"}
	lost := suite{folder: "./" + folder, pattern: "^TestPairsLoseNoState", random: true}
	proof := suite{folder: ".", pattern: "^TestConditionsOfAProof"}
	maps.Copy(mutants, map[string]mutant{
		"two times of a pair never tie":  {lost, folder + "order.go", "first.startsFree() && second.startsFree()", alwaysFalse},
		"the links of a pair keep order": {lost, folder + "pair.go", "!s.reorders", alwaysTrue},
		"an old pair takes no new rule":  {lost, folder + "pair.go", "r.round < since", "($0 || BROKEN && since > 0)"},
		"an old node gets no new offer":  {lost, folder + "alone.go", "o.round < since", "($0 || BROKEN && since > 0)"},

		"a node alone has only wide gaps": {flaws, folder + "ask.go", "gaps[i].least <= depth", alwaysFalse},
		"a node alone has one narrow gap": {flaws, folder + "ask.go", "narrow[i].exact = true",
			"$0; for j := range narrow { if BROKEN && !narrow[j].exact { narrow[j] = gap{wide, true} } }"},
		"a third node's message gives no rule": {flaws, folder + "learn.go", "if peer == a.node {",
			"if peer == a.node || BROKEN && s.message.form != nil && s.trigger.From != peer {"},
		"all nodes are like the first two": {flaws, folder + "pairs.go", "for _, r := range a.found {", "$0 if BROKEN && a.node > 1 { break };"},
		"a node has no link to itself":     {flaws, folder + "learn.go", "send.To == a.node", alwaysFalse},
		"the link to itself keeps order":   {flaws, folder + "alone.go", "i == 0 || a.reorders", "$0 && !BROKEN"},
		"a pair starts with empty links":   {flaws, folder + "pair.go", "node.sends[peer]", "map[bool][]term{false: $0}[BROKEN]"},
		"a node alone takes no action":     {flaws, folder + "ask.go", "a.system.HasTraits(state.Local)", alwaysFalse},
		"a node alone may tick in offers":  {flaws, folder + "ask.go", "len(ticked) > 0", alwaysFalse},
		"a node alone has one request":     {flaws, folder + "alone.go", "open < a.pipeline", "($0 && (open == 0 || !BROKEN))"},
		"a node alone never shares":        {flaws, folder + "alone.go", "if a.system.Shared {", "if a.system.Shared && !BROKEN {"},

		"pairs cover faults":       {scopes, folder + "pairs.go", "!within.Faulty()", alwaysTrue},
		"pairs cover timers":       {scopes, folder + "pairs.go", "!system.HasTimeout", alwaysTrue},
		"pairs cover any capacity": {scopes, folder + "pairs.go", "system.Capacity == 1", alwaysTrue},

		"a proof covers more nodes": {proof, "proof.go", "s.proofs.byNodes[s.scope.Nodes]", "s.proofs.byNodes[map[bool]int{false: s.scope.Nodes, true: 3}[BROKEN]]"},
		"a proof needs no entry":    {proof, "proof.go", "s.seesEntry()", alwaysTrue},
	})
}
