// What the Go adapter uses of package testing, so that go vet can read the adapter by itself.

package testing

type common struct {
	name   string
	parent *common
	level  int
	failed bool
}

func (c *common) Failed() bool  { return c.failed }
func (c *common) Skipped() bool { return false }

type M struct {
	deps interface{ ImportPath() string }
}

var (
	panicOnExit0               *bool
	matchBenchmarks, matchFuzz *string
)
