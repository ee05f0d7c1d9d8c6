// Package run holds all that takes one run and judges it: the executor with the rule of each step and each fault,
// replay, the trace file, random runs, and the history that Porcupine is given. It tells no story, and draws nothing.
// It may import core and base.
package run
