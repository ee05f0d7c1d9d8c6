// Package grid makes the tables of compare, tolerance and cost, and has the parts from which sweep makes its own.
//
// The parts are a [Table] with its formats, the cell of a [Verdict], the [Conditions] that all cells depend on, the
// [Remarks] under a table, and the rule by which a cell takes over another's counterexample, [Inherit]. Nothing here
// reads a flag or saves a file.
package grid
