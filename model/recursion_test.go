package model_test

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

func callItself(depth int) int {
	if depth < 0 {
		return 0
	}
	return callItself(depth+1) + 1
}

func TestEndlessRecursionEndsATestWithAModelError(t *testing.T) {
	const inChild = "TURNSTILE_TEST_RECURSION"
	if os.Getenv(inChild) != "" {
		modelError(t, withDeed(func() { t.Log(callItself(0)) })["node 0's Request"])
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inChild+"=1")
	output, err := child.CombinedOutput()
	if child.ProcessState.ExitCode() != 4 || strings.Contains(string(output), "goroutine") {
		t.Errorf("got %v, want status 4 and no dump", err)
	}
	mustMatch(t, string(output), `model error: .* of stack at recursion_test.go:\d+, in model_test.callItself: look for a function that calls itself`)
}

// holdStack takes 100 KiB of stack for each level, and then waits.
func holdStack(levels int, held func(), release <-chan struct{}) byte {
	var room [100 << 10]byte
	if levels > 0 {
		room[levels] = holdStack(levels-1, held, release)
		return room[levels/2]
	}
	held()
	<-release
	return 0
}

func TestADeepStackOfAnotherGoroutineIsNoRecursion(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	growElsewhere := sync.OnceFunc(func() {
		time.Sleep(50 * time.Millisecond)
		held := make(chan struct{})
		go holdStack(400, func() { close(held) }, release)
		<-held
		time.Sleep(100 * time.Millisecond)
	})
	reason := modelError(t, withDeed(func() {
		growElsewhere()
		panic("the handler has gone on")
	})["node 0's Request"])
	mustMatch(t, reason, "the handler has gone on")
}
