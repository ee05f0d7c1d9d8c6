// Package base holds the helpers that know nothing of locks: words for wording, files for the files that users keep,
// and memory for large arrays within a limit. They import no other part of Turnstile.
package base
