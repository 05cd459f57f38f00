// Package version names the release that a binary was built from.
package version

// Release is set by the linker in `make build`.
var Release = "0.0.0-dev"

// Redis is the release of Redis whose behaviour the server matches.
const Redis = "8.8.0"
