// Each scene, named by the first argument, uses a part of Go's runtime while it updates `counter`.
// It prints only what is the same in every run.
package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

type Node struct {
	Value int64
	Next  *Node
	Pad   [5]int64
}

var (
	counter int64
	buffer  [256]byte
	head    *Node
	stop    int32
	garbage [][]byte
)

func add() { atomic.AddInt64(&counter, 1) }

// It has no frame.
//
//go:noinline
func leaf() { add() }

//go:noinline
func middle() { leaf() }

//go:noinline
func fill(from []byte) { copy(buffer[:], from) }

// As Go's own traceback tells it.
func goroutineID() int64 {
	text := make([]byte, 64)
	id, _ := strconv.ParseInt(strings.Fields(string(text[:runtime.Stack(text, false)]))[1], 10, 64)
	return id
}

func together(count int, work func()) {
	var group sync.WaitGroup
	for i := 0; i < count; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			work()
		}()
	}
	group.Wait()
}

func stacks() {
	for i := 0; i < 10; i++ {
		middle()
		fill(bytes.Repeat([]byte{byte(i)}, 100+i))
	}
}

// Each goroutine stores its own id, before and after it has let others have its thread.
func goroutines() {
	count, _ := strconv.Atoi(os.Args[2])
	for ; count > 0; count -= 100 {
		together(100, func() {
			id := goroutineID()
			atomic.StoreInt64(&counter, id)
			runtime.Gosched()
			atomic.StoreInt64(&counter, id)
		})
	}
}

func pipe() {
	var ends [2]int
	syscall.Pipe(ends[:])
	go func() {
		time.Sleep(20 * time.Millisecond)
		syscall.Write(ends[1], []byte("through a pipe"))
	}()
	together(1, func() {
		atomic.StoreInt64(&counter, goroutineID())
		size, _ := syscall.Read(ends[0], buffer[:])
		fmt.Println(size)
	})
}

//go:noinline
func descend(depth int, above *int) int {
	local := depth
	add()
	if depth == 0 {
		return *above
	}
	return descend(depth-1, &local) + *above
}

func growth() {
	var sum int64
	together(4, func() {
		top := 0
		atomic.AddInt64(&sum, int64(descend(2499, &top)))
	})
	fmt.Println(sum, atomic.LoadInt64(&counter))
}

// With one processor, only a signal gets the loop off it.
func preemption() {
	runtime.GOMAXPROCS(1)
	done := make(chan int64)
	go func() {
		rounds := int64(0)
		for ; atomic.LoadInt32(&stop) == 0; rounds++ {
			for i := 0; i < 1000; i++ {
			}
			add()
		}
		done <- rounds
	}()
	for i := 0; i < 3; i++ {
		time.Sleep(time.Millisecond)
		runtime.GC()
	}
	atomic.StoreInt32(&stop, 1)
	rounds := <-done
	fmt.Println(rounds == atomic.LoadInt64(&counter))
}

//go:noinline
func visit(node *Node) { node.Value++ }

// Each node is left to the collector, and its memory is given back to the kernel and used again.
func collection() {
	for round := 0; round < 6; round++ {
		head = &Node{Next: &Node{Value: 7}}
		for step := 0; step < 3; step++ {
			garbage = nil
			for i := 0; i < 500; i++ {
				garbage = append(garbage, make([]byte, 64<<(i%8)))
				garbage[i][0] = 1
				spare := &Node{}
				visit(spare)
				sink.Store(spare)
			}
			debug.FreeOSMemory()
			visit(head)
			add()
		}
		fmt.Println(head.Value, head.Next.Value)
	}
}

var sink atomic.Value

//go:noinline
func follow(node *Node) int64 {
	return node.Next.Value // the nil dereference
}

func attempt(work func()) {
	defer func() {
		add()
		fmt.Println(recover())
	}()
	work()
}

func recovery() {
	for i := 0; i < 8; i++ {
		attempt(func() { panic("on purpose") })
		attempt(func() { fmt.Println(follow(&Node{})) })
	}
}

func crash() {
	add()
	fmt.Println(follow(&Node{}))
}

func children() {
	together(4, func() {
		add()
		if output, err := exec.Command(os.Args[0], "child").Output(); err != nil || string(output) != "child\n" {
			fmt.Println(output, err)
		}
	})
	output, err := exec.Command("sh", "-c", "echo shell; exit 3").Output()
	fmt.Println(string(output), err)
	fmt.Println(exec.Command("/no/such/program").Run())
}

func child() {
	add()
	fmt.Println("child")
}

func signals() {
	arrived := make(chan os.Signal, 1)
	signal.Notify(arrived, syscall.SIGUSR1, syscall.SIGTERM)
	for i := 0; i < 10; i++ {
		syscall.Kill(os.Getpid(), []syscall.Signal{syscall.SIGUSR1, syscall.SIGTERM}[i%2])
		fmt.Println(<-arrived)
		add()
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func burn() {
	for end := processorTime() + 150*time.Millisecond; processorTime() < end; {
		for i := 0; i < 100; i++ {
			for j := 0; j < 5000; j++ {
			}
			add()
		}
	}
}

func profile() {
	file, _ := os.Create(os.Args[2])
	pprof.StartCPUProfile(file)
	burn()
	pprof.StopCPUProfile()
}

// A new goroutine adds 1 for each byte of input, and answers with the sum.
func serve() {
	for one := make([]byte, 1); ; {
		fmt.Println(atomic.LoadInt64(&counter))
		if size, _ := os.Stdin.Read(one); size == 0 {
			return
		}
		together(1, middle)
		runtime.GC()
	}
}

// It stays on one thread, and waits for the end of its input before the last update.
func marathon() {
	runtime.LockOSThread()
	for i := 0; i < 100000; i++ {
		add()
	}
	os.Stdin.Read(make([]byte, 1))
	add()
}

func addresses() { fmt.Printf("%p/8 %p/%d\n", &counter, &buffer, len(buffer)) }

func main() {
	map[string]func(){
		"stacks": stacks, "goroutines": goroutines, "pipe": pipe, "growth": growth, "preemption": preemption,
		"collection": collection, "recovery": recovery, "crash": crash, "children": children, "child": child,
		"signals": signals, "profile": profile, "serve": serve, "marathon": marathon, "addresses": addresses,
	}[os.Args[1]]()
}
