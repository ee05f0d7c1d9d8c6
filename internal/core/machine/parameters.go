package machine

// A Family is an algorithm's parameters, and the way to build it for other values of them.
type Family struct{}
