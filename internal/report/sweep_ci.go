package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/cdg/cdg/internal/term"
	"github.com/cdg/cdg/internal/words"
)

// mostAnnotations is all that GitHub shows of one step.
const mostAnnotations = 10

// Markdown prints the report for a pull request.
func (s *Sweep) Markdown(w io.Writer) error {
	p := &term.Page{}
	s.text(p)
	outcome := map[bool]string{true: "passed", false: "**FAILED**"}[s.Passed]
	if s.Shard != nil {
		outcome = "in part"
	}
	_, err := fmt.Fprintf(w, "### cdg sweep: %s\n%s", markdownCode(s.Headline()), markdownSection(s.Name, outcome, p.String()))
	return err
}

// eachFailing visits the healthy design and the cases, where they do not pass.
func (s *Sweep) eachFailing(visit func(name string, o Outcome)) {
	if s.Failures != nil && s.Failures.Healthy.Exit != 0 {
		visit("healthy", s.Failures.Healthy.Outcome)
	}
	for _, c := range s.worstFirst() {
		if c.Exit != 0 {
			visit(c.Label(), c.Outcome)
		}
	}
}

// JUnit prints the report as test results: one for the sweep, and one for each case that does not pass.
func (s *Sweep) JUnit(w io.Writer) error {
	suite := junitSuite{junitCounts: junitCounts{Name: term.Printable(s.Name)}}
	whole := junitCase{Name: "sweep", Class: suite.Name, Out: term.Printable(s.Headline())}
	if s.Shard != nil {
		whole.Name = fmt.Sprintf("shard %d of %d", s.Shard.Index, s.Shard.Of)
	}
	if s.Exit() != 0 {
		suite.Failures, whole.Failure, whole.Out = 1, &junitProblem{whole.Out, term.Printable(s.Command)}, ""
	}
	suite.Cases = append(suite.Cases, whole)
	s.eachFailing(func(name string, o Outcome) {
		test := junitCase{Name: term.Printable(name), Class: suite.Name}
		if problem := (&junitProblem{o.harm().Text, printableLines(o.why() + "\n" + o.Command)}); o.Error != "" {
			suite.Errors, test.Error = suite.Errors+1, problem
		} else {
			suite.Failures, test.Failure = suite.Failures+1, problem
		}
		suite.Cases = append(suite.Cases, test)
	})
	suite.Tests = len(suite.Cases)
	all := junitReport{junitCounts: junitCounts{Name: "cdg"}}
	all.add(suite)
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

// GitHub prints the report as workflow commands.
func (s *Sweep) GitHub(w io.Writer) error {
	var b strings.Builder
	failing := 0
	s.eachFailing(func(name string, o Outcome) {
		if failing++; failing <= mostAnnotations {
			title := term.Printable(s.Name + ", " + name)
			b.WriteString(annotation("error", Line{}, title, title+": "+o.why()+"\n"+o.Command))
		}
	})
	if failing > mostAnnotations {
		fmt.Fprintf(&b, "cdg: %s left out; --format json lists all\n", words.Count(failing-mostAnnotations, "case"))
	}
	_, err := fmt.Fprintf(w, "%scdg: %s\n", b.String(), term.Printable(s.Headline()))
	return err
}
