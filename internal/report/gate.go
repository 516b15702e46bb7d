package report

// Gate is whether a design meets what was asked of it, which decides the exit code.
type Gate struct {
	Passed bool `json:"passed"`
	// Tests has each property that is gated on, and then each limit and the simulation.
	Tests []Test `json:"tests"`
}

// Test is one demand on a design.
type Test struct {
	// Name is deadlock, livelock, delivery, vcs, hops or simulate.
	Name    string `json:"name"`
	Passed  bool   `json:"passed"`
	Message string `json:"message"`
	// Lines are where to look if it failed: the routes to blame, or else the design file.
	Lines []Line `json:"lines,omitempty"`
}

// Error is a design that could not be read or checked.
type Error struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	Line    Line   `json:"line,omitzero"`
}

// Baseline is how the dependencies differ from those of an earlier design.
type Baseline struct {
	Name    string `json:"name"`
	Added   []Edge `json:"added"`
	Removed int    `json:"removed"`
	// Closing is the added dependencies that lie on a cycle.
	Closing []Edge `json:"closing"`
}
