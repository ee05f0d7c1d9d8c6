package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/play"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

const playHelp = `Play opens a page on which you are the network: choose each request, delivery, fault and tick, undo,
redo, and save the run as a trace. Given a trace, it opens with that run, and you can branch off at any step.

The page is served on the loopback address alone, until Ctrl-C.`

func (a *app) playCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "play ALGORITHM|TRACE",
		Short:   "Choose the steps of a run yourself, in a browser",
		Long:    playHelp,
		Example: a.examples("play lamport --nodes 2 --network reorder", "play traces/lamport-mutex-2x1-reorder.json"),
		Args:    oneArgument("an algorithm or a trace file", "see the algorithms with "+a.self.Command("list")),
	}
	var within schedules.Scope
	var properties []string
	var other string
	var port int
	scopeFlags(command.Flags(), &within)
	propertyFlag(command.Flags(), &properties)
	settings := setFlag(command.Flags())
	textOption(command.Flags(), &other, "algorithm", "take a trace's steps on the algorithm of this `NAME` (default: the trace's own)")
	numberOption(command.Flags(), &port, "port", 0, math.MaxUint16, "listen on port `N` (default: a free one)")
	noOpen := command.Flags().Bool("no-open", false, "print the address, and do not open a browser")
	command.RunE = func(_ *cobra.Command, args []string) error {
		algorithm, opening, err := a.opening(command, args[0], other, within)
		if err != nil {
			return err
		}
		algorithm, err = refit(algorithm, &opening, *settings)
		if err != nil {
			return err
		}
		game, err := play.NewGame(command.Context(), machine.Of(algorithm), report.File(opening), properties)
		if err != nil {
			return err
		}
		if game.Dropped != nil {
			a.stderr.Say(term.Warning, "The page opens with only a part of the trace, since %v.", game.Dropped)
		}
		listener, err := play.Listen(command.Context(), port)
		if err != nil {
			return fmt.Errorf("%w: give another --port, or leave it out to get a free one", err)
		}
		address := "http://" + listener.Addr().String() + "/"
		game.Command = a.playAgain(listener.Addr(), port != 0, *noOpen)
		a.stdout.Say(term.Plain, "Playing %s at %s", game.Name(), address)
		a.stdout.Say(term.Plain, "Press Ctrl-C to stop.")
		if !*noOpen {
			go a.openBrowser(address) // Some openers do not return until the browser closes.
		}
		return game.Serve(command.Context(), listener)
	}
	return command
}

// playAgain gives this command line as it would serve the page that is already open: at its port, with no new tab.
func (a *app) playAgain(address net.Addr, hasPort, hasNoOpen bool) string {
	var added []string
	if !hasPort {
		_, port, _ := net.SplitHostPort(address.String())
		added = append(added, "--port", port)
	}
	if !hasNoOpen {
		added = append(added, "--no-open")
	}
	args := os.Args[1:]
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return a.self.Command(slices.Concat(args[:end], added, args[end:])...)
}

// opening reads play's argument, which is an algorithm if there is one of that name, and otherwise a trace file.
func (a *app) opening(command *cobra.Command, arg, other string, within schedules.Scope) (model.Algorithm, schedules.Trace, error) {
	algorithm, err := a.lookup(arg)
	_, missing := os.Stat(arg)
	if err == nil && other != "" {
		err = errors.New("--algorithm is for playing a trace: leave it out")
	} else if err != nil && (missing == nil || strings.EqualFold(filepath.Ext(arg), ".json") || filepath.Base(arg) != arg) {
		return a.openingOfTrace(command, arg, other, scope.Scope(within))
	}
	return algorithm, schedules.Trace{Scope: within}, err
}

// openingOfTrace lets the scope's flags change the trace's scope, so that a run can go on with more requests or faults.
func (a *app) openingOfTrace(command *cobra.Command, path, other string, within scope.Scope) (model.Algorithm, schedules.Trace, error) {
	algorithm, trace, err := a.openTrace(path, other)
	for _, field := range scope.Fields {
		if err == nil && command.Flags().Changed(field.Flag) {
			err = field.Set((*scope.Scope)(&trace.Scope), field.Text(within))
		}
	}
	return algorithm, trace, err
}

func (a *app) openBrowser(address string) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	if err := browser.OpenURL(address); err != nil {
		a.stderr.Say(term.Warning, "No browser could be started, so open the address yourself.")
	}
}
