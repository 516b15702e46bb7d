package addrset

import "slices"

// Splitter runs a function once for each group of addresses that would give it
// the same answers. The first time that a question is asked, it divides the
// current set by answer and goes on with the first part; later runs replay the
// recorded answers and take the next part, depth first.
//
//	for s.Begin(set); ; {
//		f(s)
//		use(s.Current())
//		if !s.Next() {
//			break
//		}
//	}
type Splitter struct {
	calc    *Calc
	whole   Set
	frames  []frame
	parts   []part // a stack that holds the parts of all frames
	depth   int    // questions asked in this run
	erratic bool

	buckets []sorting
	small   [256]int32 // 1 + the bucket of each small answer
	large   map[int]int32
	// A lookup sorts one row at a time. The buckets that have a share of it are filled, and their shares are in rows.
	filled []int32
	rows   []uint64
	inRow  [256]int32 // 1 + the place in rows of each small answer
}

type part struct {
	answer int
	set    Set
}

// frame is one question: its parts are parts[first:end], and taken is the present one.
type frame struct {
	question          question
	first, taken, end int
}

// question is a cheap signature, enough to notice most functions that do not repeat themselves.
type question struct {
	kind byte
	size int
}

// NewSplitter returns a Splitter for the sets of sp.
func NewSplitter(sp Space) *Splitter {
	return &Splitter{calc: sp.Calc(), large: map[int]int32{}}
}

// Begin starts the first run over set, which must not be empty.
func (s *Splitter) Begin(set Set) {
	s.whole, s.frames, s.parts, s.depth, s.erratic = set, s.frames[:0], s.parts[:0], 0, false
}

// Current is the addresses that agree with every answer of this run.
func (s *Splitter) Current() Set {
	if s.depth == 0 {
		return s.whole
	}
	return s.parts[s.frames[s.depth-1].taken].set
}

// Erratic reports, after a run, whether the function asked other questions than
// it did before on the same answers. Its results then mean nothing.
func (s *Splitter) Erratic() bool { return s.erratic || s.depth != len(s.frames) }

// Forked reports whether this run has asked Any, so that others have the same addresses.
func (s *Splitter) Forked() bool {
	return slices.ContainsFunc(s.frames, func(f frame) bool { return f.question.kind == 'n' })
}

// Next prepares another run, and reports false if none is left.
func (s *Splitter) Next() bool {
	s.depth = 0
	for len(s.frames) > 0 {
		f := &s.frames[len(s.frames)-1]
		if f.taken++; f.taken < f.end {
			return true
		}
		s.parts, s.frames = s.parts[:f.first], s.frames[:len(s.frames)-1]
	}
	return false
}

// replay gives the recorded answer if this question has been asked before.
func (s *Splitter) replay(q question) (answer int, ok bool) {
	if s.depth == len(s.frames) {
		return 0, false
	}
	f := &s.frames[s.depth]
	if f.question != q {
		s.erratic = true
		s.parts, s.frames = s.parts[:f.first], s.frames[:s.depth]
		return 0, false
	}
	s.depth++
	return s.parts[f.taken].answer, true
}

// record makes a frame of the parts from first on, and gives the first answer.
func (s *Splitter) record(q question, first int) int {
	s.frames = append(s.frames, frame{q, first, first, len(s.parts)})
	s.depth++
	return s.parts[first].answer
}

// Member asks whether the address is in mask.
func (s *Splitter) Member(mask Set) bool {
	q := question{'m', int(mask.word)}
	if answer, ok := s.replay(q); ok {
		return answer != 0
	}
	return s.divide(q, mask)
}

// MemberOf is Member for a mask that is costly to make. A run that replays the answer does not make it.
func (s *Splitter) MemberOf(mask func() Set) bool {
	q := question{kind: 'f'}
	if answer, ok := s.replay(q); ok {
		return answer != 0
	}
	return s.divide(q, mask())
}

func (s *Splitter) divide(q question, mask Set) bool {
	set, first := s.Current(), len(s.parts)
	switch in := s.calc.And(set, mask); {
	case in.Empty():
		s.parts = append(s.parts, part{0, set})
	case in.Equal(set):
		s.parts = append(s.parts, part{1, set})
	default:
		s.parts = append(s.parts, part{1, in}, part{0, s.calc.Minus(set, mask)})
	}
	return s.record(q, first) != 0
}

// Address asks for the address itself.
func (s *Splitter) Address() int {
	q := question{kind: 'a'}
	if answer, ok := s.replay(q); ok {
		return answer
	}
	set, first := s.Current(), len(s.parts)
	for a := range s.calc.Members(set) {
		s.parts = append(s.parts, part{a, s.calc.One(a)})
	}
	return s.record(q, first)
}

// Any gives each of 0 to n-1 in a run of its own, without narrowing the set.
func (s *Splitter) Any(n int) int {
	q := question{'n', n}
	if answer, ok := s.replay(q); ok {
		return answer
	}
	set, first := s.Current(), len(s.parts)
	for i := range n {
		s.parts = append(s.parts, part{i, set})
	}
	return s.record(q, first)
}
