// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

// Go's side of the rows of processes and channels. csp.c describes the programs.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"sort"
	"strconv"
	"sync"
	"time"
)

const ringLength, laps = 255, 256
const side, cell = 10, 256
const world = side * cell

// A benchmark sets itself up, and returns one round and what to multiply its time by.
type benchmark func(times int) (func(), float64)

func ring(tokens int) (func(), float64) {
	first := make(chan int32)
	last := first
	for i := 0; i < ringLength; i++ {
		in, out := last, make(chan int32)
		go func() {
			for {
				out <- <-in + 1
			}
		}()
		last = out
	}
	return func() {
		for i := 0; i < laps+2*tokens; i++ {
			if i >= tokens && <-last != ringLength {
				log.Fatal("a token has missed a process")
			}
			if i < laps+tokens {
				first <- 0
			}
		}
	}, 1000 / float64((laps+tokens)*(ringLength+1))
}

func spawn(count int) (func(), float64) {
	marks := make([]byte, count)
	return func() {
		var group sync.WaitGroup
		group.Add(count)
		for i := range marks {
			go func(mark *byte) {
				*mark = 1
				group.Done()
			}(&marks[i])
		}
		group.Wait()
		if bytes.IndexByte(marks, 0) >= 0 {
			log.Fatal("a process has not run")
		}
	}, 1
}

type body struct{ id, x, y int32 }

type request struct {
	leave bool
	body  body
	reply chan []body
}

type barrier struct {
	lock              sync.Mutex
	enrolled, waiting int
	open              chan struct{}
}

func (b *barrier) sync() {
	b.lock.Lock()
	open := b.open
	if b.waiting++; b.waiting == b.enrolled {
		b.waiting, b.open = 0, make(chan struct{})
		close(open)
	}
	b.lock.Unlock()
	<-open
}

var cells [side * side]chan request

func serveCell(requests chan request) {
	var view []body
	for asked := range requests {
		if asked.reply != nil {
			asked.reply <- view
			continue
		}
		i := 0
		for i < len(view) && view[i].id != asked.body.id {
			i++
		}
		switch {
		case asked.leave:
			view[i] = view[len(view)-1]
			view = view[:len(view)-1]
		case i == len(view):
			view = append(view, asked.body)
		default:
			view[i] = asked.body
		}
	}
}

func cellAt(x, y int32) chan request {
	return cells[(y+world)%world/cell*side+(x+world)%world/cell]
}

func pushed(self body, reply chan []body) body {
	var pushX, pushY int32
	for near := int32(0); near < 9; near++ {
		cellAt(self.x+(near%3-1)*cell, self.y+(near/3-1)*cell) <- request{reply: reply}
		for _, other := range <-reply {
			x := (self.x-other.x+world*3/2)%world - world/2
			y := (self.y-other.y+world*3/2)%world - world/2
			pushX += x * 1024 / (x*x + y*y + 1)
			pushY += y * 1024 / (x*x + y*y + 1)
		}
	}
	return body{self.id, (self.x + pushX%16 + world) % world, (self.y + pushY%16 + world) % world}
}

func roam(id int32, step *barrier) {
	self, reply := body{id, id * 7919 % world, id * 6007 / 3 % world}, make(chan []body)
	for moved := self; ; {
		if cellAt(moved.x, moved.y) != cellAt(self.x, self.y) {
			cellAt(self.x, self.y) <- request{leave: true, body: self}
		}
		cellAt(moved.x, moved.y) <- request{body: moved}
		self = moved
		step.sync()
		moved = pushed(self, reply)
		step.sync()
	}
}

func agents(count int) (func(), float64) {
	step := &barrier{enrolled: count + 1, open: make(chan struct{})}
	for i := range cells {
		cells[i] = make(chan request)
		go serveCell(cells[i])
	}
	for i := 0; i < count; i++ {
		go roam(int32(i), step)
	}
	return func() {
		step.sync()
		step.sync()
	}, 1
}

func number(text string) int {
	value, err := strconv.Atoi(text)
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	benchmarks := map[string]benchmark{"ring": ring, "spawn": spawn, "agents": agents}
	if len(os.Args) != 6 || benchmarks[os.Args[1]] == nil {
		log.Fatal("usage: csp-go ring|spawn|agents 0 0 ITERATIONS TIMES")
	}
	round, scale := benchmarks[os.Args[1]](number(os.Args[5]))
	count := number(os.Args[4])
	var samples []float64
	for i := 0; i < count+count/10+1; i++ {
		start := time.Now()
		round()
		samples = append(samples, time.Since(start).Seconds()*1e6*scale)
	}
	samples = samples[len(samples)-count:]
	sort.Float64s(samples)
	fmt.Printf("{\"median_us\": %f}\n", samples[count/2])
}
