// Lists the goroutines. The profile has their labels and the traceback has their creators, so the two are
// joined by their stacks.

package testing

import (
	"runtime"
	"strings"
	"unsafe"
)

type lwFrame struct{ function, file, line string }

type lwGoroutine struct {
	id, state string
	stack     []lwFrame // innermost first, without the runtime's frames
	creator   lwFrame
	label     unsafe.Pointer
}

// The function that the go statement named.
func (g *lwGoroutine) entry() string {
	if len(g.stack) == 0 {
		return ""
	}
	return g.stack[len(g.stack)-1].function
}

// What a report needs of it. The original's strings would keep the whole traceback alive.
func (g *lwGoroutine) summary() *lwGoroutine {
	creator := lwFrame{strings.Clone(g.creator.function), strings.Clone(g.creator.file), strings.Clone(g.creator.line)}
	entry := lwFrame{function: strings.Clone(g.entry())}
	return &lwGoroutine{id: strings.Clone(g.id), stack: []lwFrame{entry}, creator: creator, label: g.label}
}

// An old profile keeps only 32 frames.
func (g *lwGoroutine) position() string {
	const framesCompared = 20
	var position strings.Builder
	for i := 0; i < len(g.stack) && i < framesCompared; i++ {
		position.WriteString(g.stack[i].file + ":" + g.stack[i].line + "\n")
	}
	return position.String()
}

func (g *lwGoroutine) addFrame(frame lwFrame) {
	if !strings.HasPrefix(frame.function, "runtime.") {
		g.stack = append(g.stack, frame)
	}
}

func lwTraceback() string {
	const mostBytes = 64 << 20
	for size := 16<<10 + runtime.NumGoroutine()<<10; ; size *= 4 {
		text := make([]byte, size)
		if used := runtime.Stack(text, true); used < size || size >= mostBytes {
			return string(text[:used])
		}
	}
}

func lwBeforeLast(text, separator string) string {
	if at := strings.LastIndex(text, separator); at >= 0 {
		return text[:at]
	}
	return text
}

// A goroutine is "goroutine 7 [chan receive]:", and then for each frame "main.f(0x1)" and "\t/f.go:12 +0x1d".
// Its last frame is "created by main.g in goroutine 1".
func lwParseGoroutine(text string) *lwGoroutine {
	lines := strings.Split(text, "\n")
	id, state, _ := strings.Cut(strings.TrimPrefix(lines[0], "goroutine "), " ")
	g := &lwGoroutine{id: id, state: state}
	for i := 2; i < len(lines); i++ {
		if !strings.HasPrefix(lines[i], "\t") {
			continue
		}
		place := lwBeforeLast(lwBeforeLast(lines[i][1:], " fp=0x"), " +0x")
		file := lwBeforeLast(place, ":")
		frame := lwFrame{file: file, line: strings.TrimPrefix(place[len(file):], ":")}
		if creator := strings.TrimPrefix(lines[i-1], "created by "); creator != lines[i-1] {
			frame.function = lwBeforeLast(creator, " in goroutine ")
			g.creator = frame
			break
		}
		frame.function = lwBeforeLast(lines[i-1], "(")
		g.addFrame(frame)
	}
	return g
}

func lwTracedGoroutines() (all []*lwGoroutine) {
	for _, text := range strings.Split(lwTraceback(), "\n\n") {
		all = append(all, lwParseGoroutine(text))
	}
	return all
}

func lwProfiledGoroutines() (all []*lwGoroutine) {
	var records []lwStackRecord
	var labels []unsafe.Pointer
	count := runtime.NumGoroutine()
	for fits := false; !fits; {
		records, labels = make([]lwStackRecord, count+count/4+16), make([]unsafe.Pointer, count+count/4+16)
		count, fits = lwGoroutineProfile(records, labels)
	}
	for i := 0; i < count; i++ {
		g := &lwGoroutine{label: labels[i]}
		for frames, more := runtime.CallersFrames(lwStackOf(&records[i])), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			g.addFrame(lwFrame{frame.Function, frame.File, lwNumber(int64(frame.Line))})
		}
		all = append(all, g)
	}
	return all
}

// Gives each traced goroutine the label of a profiled one with the same key, in the order that both lists
// share. Returns those that were paired, and what is left of each list.
func lwJoin(traced, profiled []*lwGoroutine, key func(*lwGoroutine) string) (joined, tracedRest, profiledRest []*lwGoroutine) {
	waiting := map[string][]*lwGoroutine{}
	for _, g := range traced {
		waiting[key(g)] = append(waiting[key(g)], g)
	}
	isJoined := map[*lwGoroutine]bool{}
	for _, g := range profiled {
		if twins := waiting[key(g)]; len(twins) > 0 {
			twins[0].label, isJoined[twins[0]], waiting[key(g)] = g.label, true, twins[1:]
		} else {
			profiledRest = append(profiledRest, g)
		}
	}
	for _, g := range traced {
		if isJoined[g] {
			joined = append(joined, g)
		} else {
			tracedRest = append(tracedRest, g)
		}
	}
	return joined, tracedRest, profiledRest
}

// One that moved between the two listings is known by its entry. One that is in only one has come or gone.
func lwGoroutines() []*lwGoroutine {
	still, traced, profiled := lwJoin(lwTracedGoroutines(), lwProfiledGoroutines(), (*lwGoroutine).position)
	moving, _, _ := lwJoin(traced, profiled, (*lwGoroutine).entry)
	return append(still, moving...)
}
