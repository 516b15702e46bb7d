package analyze

import (
	"context"
	"errors"
	"fmt"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/partition"
	"github.com/cdg/cdg/routing"
)

// Partitions is the findings on the jobs of a machine.
type Partitions struct {
	// Boxes says whether every route stays in the box of its job.
	Boxes Finding
	// Alone has the verdict of each job with the machine to itself, wherever its routes lead.
	// A job is missing if only the set as a whole has one.
	Alone map[string]Verdict
	// Sets are the sets of several jobs that were checked together.
	Sets []JobSet
	// Deadlock, Livelock, Delivery and Starvation, if boxes overlap, are the first sets with the worst verdict on each.
	// The result's design and graph are those of Deadlock.
	Deadlock, Livelock, Delivery, Starvation *Shown
	// Survey has the jobs, and the hops by which they leave their boxes.
	Survey *partition.Survey
}

// JobSet is the verdicts on jobs that run together.
type JobSet struct {
	Jobs              []string
	Deadlock, Verdict Verdict
}

// Shown is the result of some jobs that run together.
type Shown struct {
	Jobs   []string
	Result *Result
}

// checkJobs is Check for a machine that is divided among jobs.
func checkJobs(ctx context.Context, d *routing.Design, o Options) (*Result, error) {
	m, loaded := d.Jobs.(*partition.Machine)
	if !loaded {
		return nil, errors.New("setting Jobs does not divide a machine; load a design file that has partitions")
	}
	if m.Clash() != nil {
		return checkSets(ctx, d, m, o)
	}
	r, err := checkReadings(ctx, d, o)
	if err != nil {
		return nil, err
	}
	found := &Partitions{Alone: map[string]Verdict{}}
	if len(m.Jobs) > 1 {
		found.Sets = []JobSet{{partition.Names(m.Jobs), r.Deadlock.Verdict, r.Verdict}}
	}
	switch {
	case r.Verdict == Safe || len(m.Jobs) == 1:
		for _, j := range m.Jobs {
			found.Alone[j.Name] = r.Verdict
		}
	case m.Build == nil:
		alone, err := m.EachAlone(ctx, found.visitor(ctx, d, m, o, func([]string, *Result) {}))
		if err != nil {
			return nil, err
		}
		found.copyTwins(alone)
	}
	survey, err := m.Together(ctx, r.Graph.States)
	if err != nil {
		return nil, err
	}
	found.judgeBoxes(r, survey)
	return r, nil
}

// visitor checks each set of jobs that it is given, and notes the verdicts.
func (p *Partitions) visitor(
	ctx context.Context, d *routing.Design, m *partition.Machine, o Options, use func([]string, *Result),
) partition.Visit {
	return func(jobs []*partition.Job) (*cdg.States, error) {
		names := partition.Names(jobs)
		r, err := checkSet(ctx, d, m, jobs, o)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", partition.Phrase(names), err)
		}
		if len(jobs) == 1 {
			p.Alone[names[0]] = r.Verdict
		} else {
			p.Sets = append(p.Sets, JobSet{names, r.Deadlock.Verdict, r.Verdict})
		}
		use(names, r)
		return r.Graph.States, nil
	}
}

func checkSet(
	ctx context.Context, d *routing.Design, m *partition.Machine, jobs []*partition.Job, o Options,
) (_ *Result, err error) {
	running := m.Design(jobs)
	running.Notes = d.Notes
	if m.Build != nil {
		if running, err = m.Build(ctx, jobs); err != nil {
			return nil, err
		}
	}
	running.Name, running.Flow, running.Jobs = d.Name, d.Flow, nil
	return checkReadings(ctx, running, o)
}

// copyTwins gives a verdict to the jobs that needed no check.
func (p *Partitions) copyTwins(s *partition.Survey) {
	for _, a := range s.Jobs {
		if a.Program == nil {
			p.Alone[a.Name] = Safe
		} else if a.Twin != nil {
			p.Alone[a.Name] = p.Alone[a.Twin.Name]
		}
	}
}

func (p *Partitions) judgeBoxes(r *Result, s *partition.Survey) {
	switch leavers := partition.Names(s.Leavers()); len(leavers) {
	case 0:
		p.Boxes = Finding{Safe, "every route stays in the box of its job"}
	case 1:
		p.Boxes = Finding{Unsafe, "routes of job " + leavers[0] + " leave its box"}
	default:
		p.Boxes = Finding{Unsafe, "routes of " + partition.Phrase(leavers) + " leave their boxes"}
	}
	p.Survey = s
	r.Partitions, r.Verdict = p, Worst(r.Verdict, p.Boxes.Verdict)
}

// checkSets checks a machine whose boxes overlap. Each property is reported for the set in which it is worst.
func checkSets(ctx context.Context, d *routing.Design, m *partition.Machine, o Options) (*Result, error) {
	found := &Partitions{Alone: map[string]Verdict{}}
	var worst [properties]*Shown
	var members []Member
	var variants []Deadlock
	survey, err := m.Survey(ctx, found.visitor(ctx, d, m, o, func(jobs []string, r *Result) {
		for p := range properties {
			if worst[p] == nil || worse(r.finding(p).Verdict, worst[p].Result.finding(p).Verdict) {
				worst[p] = &Shown{jobs, r}
			}
		}
		s := found.Starvation
		if r.Starvation != nil && (s == nil || worse(r.Starvation.Verdict, s.Result.Starvation.Verdict)) {
			found.Starvation = &Shown{jobs, r}
		}
		members = append(members, Member{partition.Phrase(jobs), r.Design})
		variants = worstVariants(variants, partition.Phrase(jobs), r)
	}))
	if err != nil {
		return nil, err
	}
	found.copyTwins(survey)
	found.Deadlock, found.Livelock, found.Delivery = worst[onDeadlock], worst[onLivelock], worst[onDelivery]
	r := *found.Deadlock.Result
	r.Livelock, r.Delivery = found.Livelock.Result.Livelock, found.Delivery.Result.Delivery
	r.Deadlock.Variants, r.Members = variants, members
	for p := range properties {
		worst[p].restate(r.finding(p))
	}
	if s := found.Starvation; s != nil {
		r.Starvation = new(*s.Result.Starvation)
		s.restate(&r.Starvation.Finding)
	}
	r.sum()
	found.judgeBoxes(&r, survey)
	return &r, nil
}

// restate makes a finding on s, the worst set, one on all sets.
func (s *Shown) restate(f *Finding) {
	f.Reason = partition.Phrase(s.Jobs) + ": " + f.Reason
	if f.Verdict == Safe {
		f.Reason = "in every set of jobs that can run together"
	}
}

func worse(a, b Verdict) bool { return Worst(a, b) != b }

// worstVariants keeps, for each other flow control, the worst verdict of any set.
func worstVariants(variants []Deadlock, jobs string, r *Result) []Deadlock {
	for _, v := range r.Deadlock.Variants {
		v.Reason = jobs + ": " + v.Reason
		if known := findVariant(variants, v.Flow); known == nil {
			variants = append(variants, v)
		} else if worse(v.Verdict, known.Verdict) {
			*known = v
		}
	}
	return variants
}
