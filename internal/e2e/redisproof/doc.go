// Package redisproof takes a counterexample of the redlock model on real Redis servers, with the unchanged go-redsync
// client. It has only tests, and its module is apart so that Turnstile does not depend on any Redis client. It uses
// Turnstile through the explore command alone.
//
//	go test -C internal/e2e ./redisproof -v
package redisproof
