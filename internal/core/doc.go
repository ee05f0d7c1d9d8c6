// Package core holds what every other part describes a system with: a scope and its steps, the properties, a topology,
// an author's data as a value, and the machine that calls an author's functions. No rule of a step belongs here, since
// the executor and the search each have their own. It may import base.
package core
