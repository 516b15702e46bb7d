package routing

// Builtin describes a built-in topology or routing.
type Builtin struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	Usage   string   `json:"usage"` // such as "mesh:XxY"; it has a colon if the built-in takes an argument
	Summary string   `json:"summary"`
	Example string   `json:"example"`
	Options []Option `json:"options,omitempty"`
}

// Option describes a key=value in the spec of a [Builtin].
type Option struct {
	Name    string `json:"name"`
	Values  string `json:"values,omitempty"` // such as "N" or "up|down"; empty for a flag
	Summary string `json:"summary"`
}
