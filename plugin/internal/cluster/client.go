// Package cluster reads a Snapshot from an API server. It is the only code that makes
// requests, and it can make none but GET.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// The most requests in flight. Custom and external metrics have their own share, since each
// may query a backend and a stalled one must not starve the rest.
const (
	mostRequests       = 10
	mostMetricRequests = 6
)

// How long one request may take unless --request-timeout is set. Once a side read has
// stalled, the others get only a moment, which keeps the total cost of stalls under 10 s.
const (
	essentialTimeout  = 30 * time.Second
	sideTimeout       = 6 * time.Second
	afterStallTimeout = time.Second
	// loginTimeout comes before the others: a credential plugin may wait for its user in a browser.
	loginTimeout = 3 * time.Minute
)

// Client talks to one API server.
type Client struct {
	rest *rest.RESTClient
	// timeout is the user's, and replaces the defaults.
	timeout time.Duration
	// addresses matches the server's name and any IP address, which no message may show.
	addresses *regexp.Regexp
	// serverTime is the latest Date header, in Unix seconds.
	serverTime atomic.Int64
}

// New makes a client from kubectl's connection settings.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, errors.New("the server address of this context is not a valid URL; check the kubeconfig or --server")
	}
	c := &Client{
		timeout:   config.Timeout,
		addresses: regexp.MustCompile(`(?:https?://)?\[?(?:` + regexp.QuoteMeta(server.Hostname()) + `|\b\d{1,3}(?:\.\d{1,3}){3}\b)\]?(?::\d+)?`),
	}
	config.Timeout, config.QPS, config.Burst = 0, 200, 300
	config.NegotiatedSerializer, config.WarningHandler = scheme.Codecs.WithoutConversion(), rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockReader{next, &c.serverTime} })
	if c.rest, err = rest.UnversionedRESTClientFor(config); err != nil {
		return nil, fmt.Errorf("cannot use the credentials of this context: %w", err)
	}
	return c, nil
}

// clockReader notes the server's clock. Pod ages and Leases are judged by that one, which
// a laptop's may be far from.
type clockReader struct {
	next http.RoundTripper
	unix *atomic.Int64
}

func (c clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err == nil {
		if at, invalid := http.ParseTime(response.Header.Get("Date")); invalid == nil {
			c.unix.Store(at.Unix())
		}
	}
	return response, err
}

func (c *Client) now() metav1.Time {
	return metav1.NewTime(time.Unix(cmp.Or(c.serverTime.Load(), time.Now().Unix()), 0).UTC())
}

// request is one GET.
type request struct {
	path     string
	query    url.Values
	protobuf bool
	// essential reads get more time: without them there is little to explain.
	essential bool
	// backend names what answers, if other requests go there too. Once it has stalled they are not made.
	backend string
	// buffer is memory that the answer may overwrite.
	buffer []byte
}

func (c *Client) get(ctx context.Context, r request, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(cmp.Or(c.timeout, loginTimeout), func() { cancel(context.DeadlineExceeded) })
	defer deadline.Stop()
	if c.timeout == 0 {
		loggedIn := sync.OnceFunc(func() { deadline.Reset(timeout) })
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { loggedIn() }})
	}
	accept := "application/json"
	if r.protobuf {
		accept = "application/vnd.kubernetes.protobuf, " + accept
	}
	call := c.rest.Get().AbsPath(r.path).SetHeader("Accept", accept)
	for key := range r.query {
		call.Param(key, r.query.Get(key))
	}
	type answer struct {
		body []byte
		err  error
	}
	// A credential plugin that hangs does not heed the context.
	answered := make(chan answer, 1)
	go func() {
		stream, err := call.Stream(ctx)
		if err != nil {
			answered <- answer{err: err}
			return
		}
		body := bytes.NewBuffer(r.buffer[:0])
		_, err = body.ReadFrom(stream)
		answered <- answer{body.Bytes(), cmp.Or(err, stream.Close())}
	}()
	select {
	case a := <-answered:
		if a.err == nil || ctx.Err() == nil {
			return a.body, a.err
		}
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

// classify says why a read failed, in words without an address.
func (c *Client) classify(err error) (snapshot.Cause, string) {
	var status apierrors.APIStatus
	answered := errors.As(err, &status)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Err != nil {
		err = network.Err
	}
	message := c.addresses.ReplaceAllString(err.Error(), untrusted.Hidden)
	switch _, malformed := errors.AsType[malformedError](err); {
	case malformed:
		return snapshot.Malformed, message
	case errors.Is(err, context.DeadlineExceeded):
		return snapshot.TimedOut, ""
	case apierrors.IsForbidden(err):
		// The server's message names the user, and adds nothing.
		return snapshot.Forbidden, ""
	case apierrors.IsUnauthorized(err):
		return snapshot.Unanswered, "the server rejects your credentials; log in again"
	case apierrors.IsTooManyRequests(err):
		return snapshot.Unanswered, "the server keeps answering 429, too many requests"
	case !answered || apierrors.IsResourceExpired(err):
		return snapshot.Unanswered, message
	case !apierrors.IsNotFound(err):
		return snapshot.Unavailable, message
	case strings.Contains(message, "could not find the requested resource"):
		return snapshot.NotServed, ""
	}
	return snapshot.NotFound, message
}

// malformedError is an answer that cannot be decoded.
type malformedError struct{ error }
