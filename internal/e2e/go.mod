module github.com/turnstile-mc/turnstile/internal/e2e

go 1.26.0

require (
	github.com/go-redsync/redsync/v4 v4.18.1
	github.com/gomodule/redigo v1.9.3
)

require (
	github.com/chromedp/cdproto v0.160.1
	github.com/chromedp/chromedp v0.24.0
	github.com/turnstile-mc/turnstile v0.0.0
)

replace github.com/turnstile-mc/turnstile => ../..
