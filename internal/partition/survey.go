package partition

import (
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/inside"
	"github.com/cdg/cdg/internal/progress"
	"github.com/cdg/cdg/routing"
)

// Survey is the findings on a machine.
type Survey struct {
	Machine *Machine
	// Jobs has an entry for each job of the machine.
	Jobs []Alone
	// Sets are the sets of several jobs that were checked.
	Sets []Together
}

// Alone is the findings on a job that has the machine to itself.
type Alone struct {
	*Job
	// Verdict is nil where only the set as a whole has one. It leaves the exits aside.
	Verdict *analyze.Verdict
	Exits   []Exit
}

// Together is the verdicts on a set of jobs.
type Together struct {
	Jobs              []*Job
	Deadlock, Verdict analyze.Verdict
}

// Leavers lists the jobs with a route that leaves their box.
func (s *Survey) Leavers() (jobs []*Job) {
	for _, a := range s.Jobs {
		if a.Exits != nil {
			jobs = append(jobs, a.Job)
		}
	}
	return jobs
}

// Visit is given each result of a survey. Together they decide every set that can run.
type Visit func([]*Job, *analyze.Result) error

// Survey checks every set of jobs that can run together.
//
// Jobs with one program that stay in their boxes are translations of each other, so the first stands for all.
// Fewer jobs make fewer packets, so a maximal set stands for its subsets.
func (m *Machine) Survey(ctx context.Context, o analyze.Options, visit Visit) (*Survey, error) {
	s := &Survey{Machine: m}
	uses, err := s.alone(ctx, o, visit)
	if err != nil {
		return nil, err
	}
	sets, err := s.entangled(ctx, uses)
	if err != nil {
		return nil, err
	}
	for i, jobs := range sets {
		progress.Report(ctx, "checking sets of jobs", int64(i), int64(len(sets)))
		r, err := analyze.Check(ctx, m.Design(jobs), o)
		if err == nil {
			err = visit(jobs, r)
		}
		if err != nil {
			return nil, err
		}
		s.Sets = append(s.Sets, Together{jobs, r.Deadlock.Verdict, r.Verdict})
	}
	return s, nil
}

// Explain is the survey of a machine whose jobs all run together, given the result of their design.
// If that was amended, by prohibited turns or a repair, the jobs have no design alone.
func (m *Machine) Explain(ctx context.Context, r *analyze.Result, o analyze.Options, amended bool) (*Survey, error) {
	s := &Survey{Machine: m}
	if len(m.Jobs) > 1 {
		s.Sets = []Together{{m.Jobs, r.Deadlock.Verdict, r.Verdict}}
	}
	follows := r.Verdict == analyze.Safe || len(m.Jobs) == 1
	if !follows && !amended {
		_, err := s.alone(ctx, o, func([]*Job, *analyze.Result) error { return nil })
		return s, err
	}
	exits, err := m.newSet(m.Jobs).exits(ctx, inside.Of(r.Graph).States)
	if err != nil {
		return nil, err
	}
	for i, j := range m.Jobs {
		if s.Jobs = append(s.Jobs, Alone{Job: j, Exits: exits[i]}); follows {
			s.Jobs[i].Verdict = new(r.Verdict)
		}
	}
	return s, nil
}

// usage is the channels that the packets of a job can hold, where they lie if it stands at the given job's place.
type usage struct {
	at       *Job
	channels []routing.Channel
}

// alone fills in s.Jobs, and gives what each job uses.
func (s *Survey) alone(ctx context.Context, o analyze.Options, visit Visit) ([]usage, error) {
	m := s.Machine
	uses, first := make([]usage, len(m.Jobs)), map[*Program]int{}
	for i, j := range m.Jobs {
		progress.Report(ctx, "checking jobs", int64(i), int64(len(m.Jobs)))
		s.Jobs = append(s.Jobs, Alone{Job: j, Verdict: new(analyze.Safe)})
		if j.Program == nil {
			continue
		}
		if twin, ok := first[j.Program]; ok {
			s.Jobs[i].Verdict, uses[i] = s.Jobs[twin].Verdict, uses[twin]
			continue
		}
		one := m.newSet([]*Job{j})
		r, err := analyze.Check(ctx, one.design(), o)
		if err != nil {
			return nil, fmt.Errorf("job %s: %w", j.Name, err)
		}
		exits, err := one.exits(ctx, inside.Of(r.Graph).States)
		if err == nil {
			err = visit(one.jobs, r)
		}
		if err != nil {
			return nil, err
		}
		if s.Jobs[i].Verdict, s.Jobs[i].Exits = new(r.Verdict), exits[0]; exits[0] == nil {
			first[j.Program] = i
		}
		uses[i].at = j
		for _, h := range inside.Of(r.Graph).States.Holds {
			uses[i].channels = append(uses[i].channels, h.Channel)
		}
		uses[i].channels = slices.Clone(slices.Compact(uses[i].channels))
	}
	return uses, nil
}

// channels moves u to the place of j.
func (m *Machine) channels(u usage, j *Job) []routing.Channel {
	if u.at == j {
		return u.channels
	}
	net := m.Base.Network
	moved := make([]routing.Channel, len(u.channels))
	for i, c := range u.channels {
		l, vc := net.LinkOf(c)
		dim, sign := net.Heading(l)
		moved[i] = net.Channel(net.Step(j.Box.outer(net, u.at.Box.inner(net, net.From(l))), dim, sign), vc)
	}
	return moved
}
