package report

import (
	"context"
	"crypto/sha256"
	_ "embed" // the parts of the page
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/text"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// Past these sizes, the page leaves a part out and says so.
const (
	mostChannelsToFix = 256 // a search for fixes costs tens of checks, and must not be felt
	mostMovesToStep   = 5_000
)

// illustration is what the page shows of one design beyond its words.
type illustration struct {
	Picture   template.HTML
	Packets   []Blocked // of the witness, in groups
	FailsWith string
	Replay    string // as JSON
	Fixes     []Fix
	// NoFix says why there is no fix, or none of some kind.
	NoFix []string
}

// Illustrate draws the result of d for the HTML page. Unless it is safe, it looks for repairs with find.
func (d *Design) Illustrate(ctx context.Context, result *analyze.Result, find func() (*repair.Result, error)) error {
	var svg strings.Builder
	if err := draw.Network(result).SVG(&svg); err != nil {
		return err
	}
	// A scene escapes its text.
	ill := &illustration{Picture: template.HTML(svg.String())}
	if w := d.Deadlock.Witness; w != nil {
		ill.Packets = w.groups
	}
	d.illustration, ill.FailsWith = ill, d.finding(analyze.OnDeadlock).Member
	shown, _ := result.Shown()
	if s := shown.Deadlock.Witness; s != nil && len(s.Moves) <= mostMovesToStep {
		if r := newReplay(shown.Design, s, shown.Deadlock.Flow); r != nil {
			data, err := json.Marshal(r)
			if err != nil {
				return err
			}
			ill.Replay = string(data)
		}
	}
	if result.Verdict == analyze.Safe {
		return nil
	}
	if result.Design.Network.Channels() > mostChannelsToFix {
		limit := text.Count(mostChannelsToFix, "channel")
		ill.NoFix = []string{"Not sought for a design of over " + limit + ": cdg fix finds them."}
		return nil
	}
	found, err := find()
	if err != nil {
		// The verdicts stand without a fix.
		ill.NoFix = []string{"None could be sought: " + err.Error() + "."}
		return ctx.Err()
	}
	ill.Fixes, ill.NoFix = newFixes(found), d.refusals(found.Refusals)
	return nil
}

// pageSection is a section as the template reads it.
type pageSection struct {
	ID, Name            string
	Status              cell
	Verdicts            []cell
	Warnings            []string
	Head, Body, Closing blocks
	Tests               []Test
	Shown               *illustration
}

// HTML prints the document as one page that loads nothing, failures first.
func (d *Document) HTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"join": strings.Join, "sentence": text.Sentence, "figure": text.Figure, "printable": text.Printable,
		"awaits": func(b Blocked) string { return b.awaits(len(b.Waits)) }, "tree": Blocked.tree,
		"place": Flow.place, "bound": Fix.bound, "located": Test.located, "channels": keepChannels,
		"howMany": func(b Blocked) string { return howMany(b.others) },
		"number":  func(i int) int { return i + 1 },
		"turns":   func(f Fix) string { return f.turns(shownChannels) },
		"status":  func(t Test) cell { return statusOf(t.Passed).cell() },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var sections []pageSection
	counts := map[string]int{}
	for _, s := range d.worstFirst() {
		kind, tests := "design", s.tests
		if s.status == unchecked {
			kind, tests = "error", nil
		}
		counts[kind]++
		sections = append(sections, pageSection{
			ID: fmt.Sprint(kind, counts[kind]), Name: s.name, Status: cell{s.status.String(), s.status.cell().Style},
			Verdicts: s.verdicts(d.properties), Warnings: text.Each(s.warnings, warning.String),
			Head: slices.Concat(s.news, s.head), Body: slices.Concat(s.body, s.changes),
			Closing: append(s.caveats(), s.closing...), Tests: tests, Shown: s.illustration,
		})
	}
	// A browser hashes text after it has made every line end a line feed.
	style, script := strings.ReplaceAll(pageStyle, "\r\n", "\n"), strings.ReplaceAll(pageScript, "\r\n", "\n")
	const policy = "default-src 'none'; base-uri 'none'; form-action 'none'; style-src %s; script-src %s"
	return page.Execute(w, struct {
		Headline, Policy string
		Style            template.CSS
		Script           template.JS
		Properties       []analyze.Property
		Sections         []pageSection
	}{
		d.command + ": " + d.headline, fmt.Sprintf(policy, hashSource(style), hashSource(script)),
		template.CSS(style), template.JS(script), d.properties, sections,
	})
}

// longChannel is the length past which the name of a channel may break after its arrow. page.js has it too.
const longChannel = 32

// keepChannels escapes text, and marks the names of channels, which a browser would break within the arrow.
func keepChannels(content string) template.HTML {
	words := strings.Split(text.Printable(content), " ")
	for i, word := range words {
		escape := template.HTMLEscapeString
		switch from, to, isChannel := strings.Cut(word, "->"); {
		case !isChannel:
			words[i] = escape(word)
		case len(word) <= longChannel:
			words[i] = `<span class="channel">` + escape(word) + `</span>`
		default:
			words[i] = `<span class="channel long"><span>` + escape(from+"->") + `</span><span>` + escape(to) +
				`</span></span>`
		}
	}
	return template.HTML(strings.Join(words, " "))
}

// hashSource lets a content security policy allow exactly this inline text.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
