// Package testkit holds what only tests use. It may import the public packages, and nothing but a test may import it.
package testkit
