package livelock

import "github.com/cdg/cdg/routing"

// Outcome is how a run went.
type Outcome string

// The outcomes, mildest first. The first three are no faults. Unsettled says that a run ended before it
// could tell OK from Saturated.
const (
	OK         Outcome = "ok"
	Unsettled  Outcome = "unsettled"
	Saturated  Outcome = "saturated"
	Starvation Outcome = "starvation"
	Livelock   Outcome = "livelock"
	Deadlock   Outcome = "deadlock"
)

// Fault reports whether o is starvation, livelock or deadlock.
func (o Outcome) Fault() bool { return o != OK && o != Unsettled && o != Saturated }

// Doubt is why a run has not settled.
type Doubt string

// The doubts.
const (
	FewPackets    Doubt = "too few packets arrived"
	LongQueue     Doubt = "the queue of a source did not empty for a fifth of the run"
	RisingLatency Doubt = "latency was still rising"
	WideMargin    Doubt = "the mean latency is not known to within 10%"
	TraceCut      Doubt = "the trace had not all arrived"
)

// Result is what a run showed.
type Result struct {
	// Config is the one that was run, with its defaults filled in.
	Config  Config
	Outcome Outcome
	Doubt   Doubt // under Unsettled
	// Cycles is the length of the run, warm-up included.
	Cycles int64
	Figures
	// Margins is nil unless the traffic was endless, enough of it arrived, and the outcome is OK or Unsettled.
	Margins *Margins
	// Fairness is Jain's index of the share of its offered load that each source got through: 1 if all fared alike.
	Fairness float64
	// Sources has the figures of each endpoint; one that sends nothing has zeros.
	Sources []Figures
	// Classes has the figures of each class that packets started in, if the design labels them or flows rank them.
	Classes []ClassFigures
	// WorstFlow has the highest mean latency. It is nil if nothing arrived, or a source sent to more than
	// its share of a million destinations.
	WorstFlow *FlowFigures
	// Usage and Journeys are there if Config asks. Unfollowed counts the chosen packets past MaxJourneys.
	Usage      *Usage
	Journeys   []Journey
	Unfollowed int64
	// HeldBack counts the packets of a trace that were read late, because MaxWaiting others were waiting.
	// Lag is the most cycles that one of them was queued behind others at its source.
	HeldBack, Lag int64
	// Waiting is, for each channel, the cycles that heads spent waiting in it or, without buffers, the
	// deflections onto it.
	Waiting []int64

	// Stuck is the packets of a deadlock.
	Stuck []Packet
	// Circling is a livelocked packet. Period is the cycles after which the whole
	// network repeats itself, which proves the livelock; 0 if it was flagged by age.
	Circling *Packet
	Period   int64
	// Starved is a packet that was passed over too often. If it holds nothing, it is at its source.
	Starved *Packet
	// Recoveries counts the deadlocks that were broken, and WastedHops the hops of the packets discarded for that.
	Recoveries, WastedHops int64
	// InFlight is the packets still in the network at the end.
	InFlight int
	// Unfinished says that some of a batch, or of a trace that ends, had yet to arrive.
	Unfinished bool
}

// Figures describe the measured cycles, for one source or all.
type Figures struct {
	// Offered and Accepted are flits per cycle and sending source.
	Offered   float64 `json:"offered"`
	Accepted  float64 `json:"accepted"`
	Delivered int64   `json:"delivered"`
	// Latency is the cycles from a packet's creation to the arrival of its tail: that of the last
	// copy of a multicast, or of the last message of a transaction. Hops leaves out inner links.
	Latency     Spread `json:"latency"`
	Hops        Spread `json:"hops"`
	Deflections Spread `json:"deflections"`
	// WorstAge is the longest time in the network, and WorstInjectionWait the longest
	// at the front of a source's queue. Both count packets that are still there.
	WorstAge           int64 `json:"worst_age"`
	WorstInjectionWait int64 `json:"worst_injection_wait"`
}

// ClassFigures describe the packets that started in one class. That of plain unicasts has no name.
type ClassFigures struct {
	Class     string `json:"class"`
	Delivered int64  `json:"delivered"`
	Latency   Spread `json:"latency"`
	Hops      Spread `json:"hops"`
}

// FlowFigures describe the packets from one source to one address.
type FlowFigures struct {
	Source    routing.Endpoint
	Dest      routing.Address
	Delivered int64
	// Latency is the mean.
	Latency      float64
	WorstLatency int64
}

// Margins are half the widths of the 95% confidence intervals of the mean latency and the accepted load.
type Margins struct {
	Latency  float64 `json:"latency"`
	Accepted float64 `json:"accepted"`
}

// Spread sums up one number for each delivered packet. A percentile is exact up to 128, and within 2% above.
type Spread struct {
	Mean  float64 `json:"mean"`
	P50   int64   `json:"p50"`
	P90   int64   `json:"p90"`
	P99   int64   `json:"p99"`
	Worst int64   `json:"worst"`
}

// Packet is one packet of a finding.
type Packet struct {
	Number int64 // in order of injection, from 0; -1 if it is still at its source
	Source routing.Endpoint
	Dest   routing.Address
	// Label is what it stands for, where its head is.
	Label routing.Label
	// Holds is where it lies, tail first, and Waits what it asks for. Trail is its last channels, if it is circling.
	Holds, Waits, Trail []routing.Channel
	// Since is the cycle from which it has been stuck, starved or, if circling, in the network.
	Since int64
}
