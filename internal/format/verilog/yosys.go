package verilog

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/netlist"
	"github.com/cdg/cdg/internal/work"
)

// Limits on one run of Yosys.
const (
	timeLimit       = 5 * time.Minute
	maxNetlistBytes = 256 << 20
	instancesInARun = 128
)

const newerYosys = "one that has read_slang, such as conda-forge's or that of the OSS CAD Suite"

var errNoYosys = errors.New("reading Verilog takes the program yosys, which is not on the PATH; install it " +
	"(apt install yosys, or for most SystemVerilog " + newerYosys + "), " +
	"or name under netlist a file that cdg netlist wrote on another machine")

// passes turn processes into cells, and flatten each instance of the top module. None gives an unknown a value.
// An instance loses its place first, so that the cells in it keep theirs.
const passes = "proc -norom -noopt; setattr -unset src t:* t:$* %d t:$paramod* %u; " +
	"setattr -set keep_hierarchy 1 cdg_top/c:*; flatten; write_json netlist.json"

// yosys runs the program on copies of the sources. Its script has no word of the user's.
type yosys struct {
	*sources
	program string
	flags   []string
	slang   bool
	version string
}

func findYosys(ctx context.Context, s *sources) (*yosys, error) {
	program, err := exec.LookPath("yosys")
	if err != nil {
		return nil, errNoYosys
	}
	y := &yosys{sources: s, program: program}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	version, err := y.command(ctx, "-V").Output()
	if err != nil {
		return nil, fmt.Errorf("%s does not run: %w", program, errors.Join(ctx.Err(), err))
	}
	words := strings.Fields(string(version))
	y.version = strings.Join(words[:min(2, len(words))], " ")
	for _, flags := range [][]string{nil, {"-m", "slang"}} { // built in, or a plugin
		help, _ := y.command(ctx, append(flags, "-p", "help read_slang")...).Output()
		if bytes.Contains(help, []byte("--keep-hierarchy")) {
			y.flags, y.slang = flags, true
			break
		}
	}
	return y, nil
}

func (y *yosys) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, y.program, slices.Concat(y.flags, args)...)
	cmd.WaitDelay = time.Second
	return cmd
}

// read is the command that reads the sources between two files of cdg's own.
func (y *yosys) read(top string) string {
	names := " before.sv " + strings.Join(y.listed, " ") + " after.sv; "
	if y.slang {
		return "read_slang --single-unit --keep-hierarchy --compat vcs --timescale 1ns/1ps --ignore-timing " +
			"--ignore-assertions -Werror=undefined-param-override -Wno-unconnected-port" + top + names
	}
	if top == "" {
		return "read_verilog -sv -noassert -noassume" + names
	}
	return "read_verilog -sv -noassert -noassume -defer" + names + "hierarchy -check -top cdg_top; "
}

// folder gives the files of a run, by name.
// The sources see neither the hidden macros nor YOSYS, which the tool that makes the chip does not define.
func (y *yosys) folder(hidden []string, after, script string) map[string]string {
	texts := map[string]string{"before.sv": y.defines, "after.sv": after, "script.ys": script}
	for i, text := range y.texts {
		texts[copyName(i)] = text
	}
	for name, text := range y.tables {
		if filepath.IsLocal(name) {
			texts[name] = text
		}
	}
	// Yosys defines its macros anew for each file.
	for _, macro := range slices.DeleteFunc(append(hidden, "YOSYS"), y.isDefined) {
		for _, name := range y.listed {
			texts[name] = "`undef " + macro + " " + texts[name]
		}
	}
	return texts
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// run runs a script in a new folder with the copies, and reads the netlist that it writes.
func (y *yosys) run(ctx context.Context, hidden []string, after, script string) (*netlist.Design, error) {
	dir := filepath.Join(os.TempDir(), "cdg-yosys-"+rand.Text())
	remove, err := files.Temporary(dir, func() error { return os.Mkdir(dir, 0o700) })
	if err != nil {
		return nil, err
	}
	defer remove()
	for name, text := range y.folder(hidden, after, script) {
		if err := write(filepath.Join(dir, name), text); err != nil {
			return nil, err
		}
	}
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	cmd := y.command(limited, "-q", "-l", "log", "-s", "script.ys")
	cmd.Dir = dir
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, fmt.Errorf("%s ran past the limit of %v; name the route module itself as top", y.version, timeLimit)
	case err != nil:
		return nil, y.refusal(string(new(files.Disk).Head(filepath.Join(dir, "log"), maxSourceBytes)), err)
	}
	path := filepath.Join(dir, "netlist.json")
	if info, err := os.Stat(path); err == nil && info.Size() > maxNetlistBytes {
		return nil, fmt.Errorf("the netlist passes the limit of %d MB; name the route module itself as top",
			maxNetlistBytes>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return netlist.Read(bytes.NewReader(text))
}

// refusal words the first error in a log.
func (y *yosys) refusal(log string, exit error) error {
	found := regexp.MustCompile(`(?m)^(?:(\S+?):(\d+)\S*: )?(?:ERROR|error): (.*)`).FindStringSubmatch(log)
	if found == nil {
		return fmt.Errorf("%s failed: %w", y.version, exit)
	}
	cause := y.version + ": " + strings.TrimRight(y.inUsersWords(found[3]), ".!")
	if found[1] == "after.sv" || strings.Contains(cause, "cdg_top") {
		cause = regexp.MustCompile(" referenced in module.*cdg_top.* is").ReplaceAllString(cause, " is")
		return errors.New(cause + "; check the names under top and parameters")
	}
	if strings.Contains(cause, "readmem") || strings.Contains(cause, "failed to open file") {
		cause += "; give its whole name in quotes, from the folder of the source or one under include"
	} else if !y.slang && !strings.Contains(cause, "is not part of the design") && !strings.Contains(cause, "include") {
		cause += "; if the source is right, this Yosys is too old for it, so install " + newerYosys
	}
	place := netlist.Place{File: found[1]}
	if _, err := fmt.Sscan(found[2], &place.Line); err != nil {
		return errors.New(cause)
	}
	line := y.line(place)
	return files.Errorf(line.File, line.Number, "%s", cause)
}

// elaborate gives the top module for each list of parameters, as synthesis or as a simulator sees it.
func (y *yosys) elaborate(ctx context.Context, settings []string, simulated bool) ([]*netlist.Module, error) {
	var hidden []string
	if simulated {
		hidden = []string{"SYNTHESIS"}
	}
	modules, runs := make([]*netlist.Module, len(settings)), (len(settings)+instancesInARun-1)/instancesInARun
	return modules, work.For(ctx, runs, func(_, run int) error {
		work.Report(ctx, "running Yosys", int64(run), int64(runs))
		first, end := run*instancesInARun, min(len(settings), (run+1)*instancesInARun)
		top := "module cdg_top;\n"
		for i := first; i < end; i++ {
			top += fmt.Sprintf("(* keep *) %s %s i%d();\n", y.block.Top.Value, settings[i], i)
		}
		design, err := y.run(ctx, hidden, top+"endmodule\n", y.read(" --top cdg_top")+passes)
		for i := first; i < end && err == nil; i++ {
			modules[i], err = design.Instance("cdg_top", fmt.Sprint("i", i))
		}
		return err
	})
}
