// Package e2e is a module of its own, for what needs heavy dependencies: the benchmark, the browser tests, and the tests
// on other people's servers and libraries. So a program that imports Turnstile gets none of those in its go.sum. It may
// import any other part, and no other part can import it.
package e2e
