// Package redisproof takes a counterexample of the redlock model on real Redis servers, with the unchanged go-redsync
// client. It has only tests, and is a module of its own so that Turnstile does not depend on any Redis client. It uses
// Turnstile through the explore command alone.
//
//	go test -C internal/e2e/redisproof -v
package redisproof
