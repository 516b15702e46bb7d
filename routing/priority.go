package routing

// Priority says which packet wins when several want the same thing. Ties go to
// the packet that was injected first.
type Priority int

// The policies.
const (
	NoPriority    Priority = iota // none is declared; a simulation takes RoundRobin
	RoundRobin                    // inputs take turns
	OldestFirst                   // by the time of injection
	YoungestFirst                 // the reverse
	ClosestFirst                  // fewest hops from its destination
	FarthestFirst                 // the reverse
	ByClass                       // fixed: the lowest class of traffic
	ByPort                        // fixed: the lowest input port, and there the lowest VC
	Deadline                      // the earliest deadline, set at injection
	Random                        // by lot, each time
	GoldenPacket                  // one packet at a time outranks all, in rotation; the rest go by lot
	ByVC                          // fixed: the lowest VC
)

func (Priority) names() []string {
	return []string{
		"none", "round-robin", "oldest-first", "youngest-first", "closest-first", "farthest-first",
		"class", "port", "deadline", "random", "golden", "vc",
	}
}

func (p Priority) String() string { return nameOf(p) }

// MarshalText gives the name used in design files.
func (p Priority) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads the name used in design files.
func (p *Priority) UnmarshalText(text []byte) error { return parse(p, "priority", text) }

// Guarantee reports whether p rules out livelock under deflection, whatever the
// traffic, and says why or why not. It takes for granted that the top packet gets
// a hop that shortens its way and is the first to be let out. It bounds the time
// in the network, not the wait at the source.
func (p Priority) Guarantee() (holds bool, why string) {
	switch p {
	case OldestFirst:
		return true, "only the packets injected before one outrank it, and the top packet always gets nearer"
	case Deadline:
		return true, "only packets injected before its deadline can outrank one, and the top packet always gets nearer"
	case GoldenPacket:
		return true, "the golden packet gets nearer until it arrives, and the gold comes to every packet in turn"
	case ByVC:
		return true, "without buffers there is one VC, so the oldest packet wins and always gets nearer"
	case YoungestFirst:
		return false, "new packets can outrank an old one without end; only a single batch is sure to finish"
	case ClosestFirst:
		return false, "new packets can be closer than an old one without end; only a single batch is sure to finish"
	case ByClass:
		return false, "packets of a higher class can keep coming; only a single batch is sure to finish"
	case FarthestFirst:
		return false, "a packet loses rank as it gets nearer, so even a single batch can circle for ever"
	case RoundRobin, ByPort:
		return false, "rank goes by the input and not the packet"
	case Random:
		return false, "a packet arrives with probability 1, but there is no bound on when"
	default:
		return false, "no policy is declared, so the same packet can lose every time"
	}
}
