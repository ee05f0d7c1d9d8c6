package toy

import "github.com/turnstile-mc/turnstile/model"

// Never makes a [TryLock] that stays taken for ever.
const Never = 0

// TryLock is a server that grants the lock or denies it. Once it has granted, it takes so many further messages before
// the lock is free again. A client ticks its clock on each try, and the server keeps the time of the try that it granted,
// so the two drift apart.
func TryLock(messagesToFree int) Spec {
	return Spec{
		Servers: 1,
		Request: func(n model.Node, s Vars) (_ Vars, out Effects) {
			s, _ = Tick(n, s)
			out.Send(0, Note{Text: "try", Time: s.Stamp})
			return s, out
		},
		Exit: Sends(0, "release"),
		Receive: func(_ model.Node, s Vars, from model.NodeID, note Note) (_ Vars, out Effects) {
			switch {
			case note.Text == "grant":
				out.Enter()
			case note.Text == "deny":
				out.Refuse()
			case s.Stamp.IsNone():
				s.Stamp = note.Time
				if note.Text == "try" {
					out.Send(from, Note{Text: "grant"})
				}
			default:
				if note.Text == "try" {
					out.Send(from, Note{Text: "deny"})
				}
				s = countDown(s, messagesToFree)
			}
			return s, out
		},
	}
}

func countDown(s Vars, messagesToFree int) Vars {
	if messagesToFree == Never {
		return s
	}
	s.Count++
	if s.Count == messagesToFree {
		return Vars{Clock: s.Clock}
	}
	return s
}
