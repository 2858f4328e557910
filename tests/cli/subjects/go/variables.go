// Package variables of many types. It uses little of the standard library, so that each way of building it is quick.
package main

import (
	"sync/atomic"

	"example.org/go-tally.v2"
)

type Config struct {
	Floor, Limit int
	Name         string
	Ports        [3]uint16
	Next         *Config
}

type Pair struct {
	Items []int32
	Spare [3]int
}

type Celsius float64

var (
	counter  int
	cfg      Config
	current  *Config
	latest   atomic.Pointer[Config]
	label    string
	list     []int32
	pair     Pair
	grid     [4]int64
	names    []string
	heat     Celsius
	ready    bool
	table    map[string]int
	queue    chan int
	anything interface{}
	hook     func()
)

func add() { counter++ }

//go:noinline
func bump() { add() }

//go:noinline
func keep(text string) string { return text }

//go:noinline
func sized(length int) []int32 { return make([]int32, length) }

//go:noinline
func copyPair(to, from *Pair) { *to = *from }

//go:noinline
func raise(config *Config, limit int) {
	total := &limit
	config.Limit = *total
}

func main() {
	for i := 0; i < 3; i++ {
		bump()
	}
	raise(&cfg, 5)
	cfg.Name = keep("inner")
	cfg.Ports[1] = 443
	label = keep("outer")
	grid[2] = -7
	heat = 21.5
	ready = true
	list = make([]int32, 3, 8)
	list[1] = 11
	for i := int32(0); i < 6; i++ {
		list = append(list, 20+i)
	}
	list = sized(100)
	list[99] = 12
	pair = Pair{Items: sized(2)}
	copyPair(&pair, &Pair{Items: sized(50)})
	pair.Items[49] = 13
	label = keep("größer")
	names = []string{"ann", "bo"}
	names[1] = keep("cy")
	table = map[string]int{"a": 1}
	queue = make(chan int)
	anything = &cfg
	hook = bump
	tally.Total.Add(4)
	tally.Total.Rows = 2

	first, second := new(Config), new(Config)
	current = first
	raise(first, 1)
	current = second
	raise(first, 2)
	raise(second, 3)
	current = nil
	latest.Store(second)
	raise(second, 4)
}
