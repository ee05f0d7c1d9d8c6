// Package algos lists the built-in algorithms. Each has a package of its own below this one, whose Spec is the place
// to start a variant from.
package algos

import (
	"github.com/turnstile-mc/turnstile/algos/arrow"
	"github.com/turnstile-mc/turnstile/algos/carvalhoroucairol"
	"github.com/turnstile-mc/turnstile/algos/central"
	"github.com/turnstile-mc/turnstile/algos/election"
	"github.com/turnstile-mc/turnstile/algos/failover"
	"github.com/turnstile-mc/turnstile/algos/lamport"
	"github.com/turnstile-mc/turnstile/algos/lease"
	"github.com/turnstile-mc/turnstile/algos/leaseelection"
	"github.com/turnstile-mc/turnstile/algos/maekawa"
	"github.com/turnstile-mc/turnstile/algos/naimitrehel"
	"github.com/turnstile-mc/turnstile/algos/raymond"
	"github.com/turnstile-mc/turnstile/algos/raymondk"
	"github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/algos/sessionqueue"
	"github.com/turnstile-mc/turnstile/algos/singhal"
	"github.com/turnstile-mc/turnstile/algos/suzukikasami"
	"github.com/turnstile-mc/turnstile/algos/traversal"
	"github.com/turnstile-mc/turnstile/model"
)

// All returns a new slice of the built-in algorithms: those that ask for permission, then quorums, the coordinator,
// those that pass a token, those for crashes and for several holders, and the locks with servers.
func All() []model.Algorithm {
	return []model.Algorithm{
		model.Define("lamport", lamport.Spec()),
		model.Define("lamport-any-ack", lamport.AnyAckSpec()),
		model.Define("lamport-tla", lamport.TLASpec()),
		model.Define("ricart-agrawala", ricartagrawala.Spec()),
		model.Define("carvalho-roucairol", carvalhoroucairol.Spec()),
		model.Define("singhal", singhal.Spec()),
		model.Define("maekawa-basic", maekawa.BasicSpec()),
		model.Define("maekawa", maekawa.Spec()),
		model.Define("maekawa-sanders", maekawa.SandersSpec()),
		model.Define("central", central.Spec()),
		model.Define("election", election.Spec()),
		model.Define("endless-traversal", traversal.EndlessSpec()),
		model.Define("on-demand-traversal", traversal.OnDemandSpec()),
		model.Define("arrow", arrow.Spec()),
		model.Define("raymond", raymond.Spec()),
		model.Define("naimi-trehel", naimitrehel.Spec()),
		model.Define("suzuki-kasami", suzukikasami.Spec()),
		model.Define("ricart-agrawala-tolerant", ricartagrawala.TolerantSpec()),
		model.Define("ricart-agrawala-rw", ricartagrawala.ReadersWritersSpec()),
		model.DefineWith("raymond-k", raymondk.SpecWith),
		model.DefineWith("lease", lease.SpecWith),
		model.DefineWith("redlock", lease.RedlockSpecWith),
		model.DefineWith("redlock-delayed", lease.DelayedRedlockSpecWith),
		model.DefineWith("failover", failover.SpecWith),
		model.DefineWith("session-queue", sessionqueue.SpecWith),
		model.DefineWith("lease-election", leaseelection.SpecWith),
	}
}

// Lookup returns the built-in algorithm with exactly that name.
func Lookup(name string) (model.Algorithm, bool) {
	for _, algorithm := range All() {
		if algorithm.Name() == name {
			return algorithm, true
		}
	}
	return model.Algorithm{}, false
}
