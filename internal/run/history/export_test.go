package history

// These make histories for the tests that draw a page, which cannot be in this package.
var (
	Parse = parse
	Crowd = crowd
)
