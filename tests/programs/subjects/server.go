// An HTTP server on the given port of loopback. It counts the requests for its page, and tells the count at /quit.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"sync/atomic"
)

var requests int64

func page(response http.ResponseWriter, request *http.Request) {
	fmt.Fprintln(response, atomic.AddInt64(&requests, 1))
}

func main() {
	server := &http.Server{Addr: "127.0.0.1:" + os.Args[1]}
	stopped := make(chan error)
	http.HandleFunc("/page.txt", page)
	http.HandleFunc("/quit", func(response http.ResponseWriter, request *http.Request) {
		fmt.Fprintln(response, atomic.LoadInt64(&requests))
		go func() { stopped <- server.Shutdown(context.Background()) }()
	})
	if err := server.ListenAndServe(); err != http.ErrServerClosed {
		log.Fatal(err)
	}
	<-stopped
}
