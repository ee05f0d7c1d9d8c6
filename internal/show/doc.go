// Package show holds all that shows a run to people. Its package tell turns a judged run into a story, story words it,
// and draw makes text, diagrams and pages of it. It decides no verdict, and may import run, core and base.
package show
