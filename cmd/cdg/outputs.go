package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/internal/text"
)

// documented is a report that a person can read.
type documented interface{ Document() *report.Document }

// formatFlags say where a report goes.
type formatFlags struct {
	Format string   `default:"text" placeholder:"FORMAT" help:"The format of the report on standard output: ${formats=text or json}."`
	Report []string `placeholder:"FORMAT=FILE" sep:"none" help:"Also write the report to a file. May be repeated."`
}

// outputs is all that a command with a report is to write.
type outputs struct {
	con *console
	// The first report goes to standard output.
	formats, paths []string
	picturePath    string
	picture        draw.Writer
	products       []files.Output
}

// plan refuses, before the work, a report, a picture or one of the command's other files that cannot be written.
// Every report comes as text and JSON, and this one in more formats too.
func (f *formatFlags) plan(
	ctx context.Context, con *console, more []string, picture string, others ...string,
) (o *outputs, err error) {
	if picture == "-" {
		return nil, errors.New("--draw -: standard output has the report; name a file")
	}
	o = &outputs{con: con, formats: []string{f.Format}, paths: []string{""}, picturePath: picture}
	if o.picture, err = draw.WriterFor(ctx, picture); err != nil {
		return nil, err
	}
	for _, request := range f.Report {
		format, path, _ := strings.Cut(request, "=")
		if path == "" {
			return nil, fmt.Errorf("--report %s names no file; "+
				"write it as FORMAT=FILE, such as json=report.json", request)
		}
		o.formats, o.paths = append(o.formats, format), append(o.paths, path)
	}
	known := slices.Sorted(slices.Values(append(more, "text", "json")))
	for i, format := range o.formats {
		o.formats[i] = strings.ToLower(format)
		if !slices.Contains(known, o.formats[i]) {
			return nil, fmt.Errorf("unknown format %q (%s)", format, text.Hint(format, known))
		}
	}
	return o, con.files.Add(slices.Concat(others, []string{picture}, o.paths)...)
}

// draw adds the picture, if one was asked for.
func (o *outputs) draw(picture func() *scene.Scene) {
	if o.picturePath != "" {
		o.products = append(o.products, o.picture.File(o.picturePath, picture()))
	}
}

// emit writes the files, and then the report on standard output. One that fails costs none of the others.
func (o *outputs) emit(r documented) (err error) {
	doc := sync.OnceValue(func() *report.Document { return r.Document().Fit(0, o.con.networks...) })
	write := func(w io.Writer, format string, colour bool) error {
		switch format {
		case "json":
			return report.JSON(w, r)
		case "markdown":
			return doc().Markdown(w)
		case "junit":
			return doc().JUnit(w)
		case "github":
			return doc().GitHub(w)
		case "html":
			return doc().HTML(w)
		}
		return doc().Text(w, colour)
	}
	for i := 1; i < len(o.paths); i++ {
		file := files.Output{Path: o.paths[i], Write: func(w io.Writer) error { return write(w, o.formats[i], false) }}
		err = errors.Join(err, o.con.files.Write(file))
	}
	for _, file := range o.products {
		err = errors.Join(err, o.con.files.Write(file))
	}
	if o.con.columns > 0 && o.formats[0] == "text" {
		doc().Fit(o.con.columns, o.con.networks...)
	}
	return errors.Join(err, write(o.con.out(), o.formats[0], o.con.colour))
}
