// Goroutines check the data on their small, neighbouring stacks without a pause. The program counts its lines of input.
package main

import (
	"bufio"
	"fmt"
	"os"
)

var counter int32

//go:noinline
func descend(depth int, seed uint64) uint64 {
	var words [16]uint64
	for i := range words {
		words[i] = seed + uint64(i)
	}
	sum := seed
	if depth > 0 {
		sum += descend(depth-1, seed+1)
	}
	for i := range words {
		if words[i] != seed+uint64(i) {
			panic("a stack was overwritten")
		}
	}
	return sum
}

func main() {
	for i := 0; i < 16; i++ {
		go func(depth int) {
			for seed := uint64(0); ; seed++ {
				descend(depth, seed)
			}
		}(i)
	}
	fmt.Println("ready", os.Getpid())
	for lines, count := bufio.NewScanner(os.Stdin), int32(1); lines.Scan(); count++ {
		counter = count
		fmt.Println("done")
	}
}
