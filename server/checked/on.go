//go:build checked

package checked

// Enabled is true in the checked build.
const Enabled = true
