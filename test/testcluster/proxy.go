package testcluster

import (
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// Proxy stands between a client and the API server, to slow, record or break its requests.
type Proxy struct {
	// User reaches the cluster through the proxy, with the rights of the user it was made for.
	User

	upstream http.Handler

	mu       sync.Mutex
	delay    time.Duration
	hook     Hook
	requests []Request
}

// Request is one entry of a proxy's log.
type Request struct {
	Method string
	URL    url.URL
	Accept string
}

// Hook takes over a request. It may answer by itself, or call upstream for the real answer.
type Hook func(w http.ResponseWriter, r *http.Request, upstream http.Handler)

// StartProxy starts a proxy that speaks TLS and HTTP/2 like the API server, and stops with it.
func (c *Cluster) StartProxy(as User) (*Proxy, error) {
	target, err := url.Parse(as.Config.Host)
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(as.Config)
	config.DisableCompression = true // That choice stays with the client.
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	proxy := &Proxy{upstream: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
	}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(proxy.serve))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = quiet
	server.StartTLS()
	c.onStop(func() {
		server.CloseClientConnections()
		server.Close()
	})
	// Without a token, kubectl would prompt for a user name.
	through := &rest.Config{Host: server.URL, BearerToken: rand.Text(), QPS: -1}
	through.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	proxy.User, err = c.newUser(through)
	return proxy, err
}

// SetDelay holds every request for this long before it is passed on.
func (p *Proxy) SetDelay(delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = delay
}

// SetHook sends every request through hook, or with nil straight to the API server again.
func (p *Proxy) SetHook(hook Hook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hook = hook
}

// TakeRequests returns the requests since the last call, in order of arrival.
func (p *Proxy) TakeRequests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.requests = append(p.requests, Request{Method: r.Method, URL: *r.URL, Accept: r.Header.Get("Accept")})
	delay, hook := p.delay, p.hook
	p.mu.Unlock()

	select {
	case <-time.After(delay):
	case <-r.Context().Done():
		return
	}
	if hook != nil {
		hook(w, r, p.upstream)
		return
	}
	p.upstream.ServeHTTP(w, r)
}
