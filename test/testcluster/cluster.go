package testcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Options choose what kind of cluster to start. The zero value is a plain cluster.
type Options struct {
	// Version is a full Kubernetes version. The default is DefaultVersion.
	Version string
	// FeatureGates, such as "HPAScaleToZero=true", go to the API server and the controller manager.
	FeatureGates string
	// CustomMetricsVersion is "v1beta1" or, by default, "v1beta2".
	CustomMetricsVersion string
}

// Cluster is a running control plane.
type Cluster struct {
	// User is an administrator.
	User
	// Client acts as that administrator, with no rate limit. It knows the built-in kinds, CRDs and VPAs.
	Client client.WithWatch
	// Metrics serves the three metrics APIs, which start out registered and without samples.
	Metrics *Metrics

	options  Options
	binaries binaries
	dir      string
	plane    envtest.ControlPlane
	// namespaces holds the names of those that Create has made.
	namespaces sync.Map

	mu       sync.Mutex
	cleanups []func()
}

// New starts a cluster that stops when the test ends, or skips the test where there can be none.
func New(t testing.TB, options Options) *Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that start a cluster")
	}
	cluster, err := Start(t.Context(), options)
	Require(t, err)
	t.Cleanup(cluster.Stop)
	return cluster
}

// Require ends the test if [Start] gave an error: with a skip if only the binaries are missing and
// AUTOSCALE_EXPLAIN_REQUIRE_CLUSTER is not 1. It is for tests that share one cluster.
func Require(t testing.TB, startErr error) {
	t.Helper()
	if errors.Is(startErr, ErrUnavailable) && os.Getenv(requireVariable) != "1" {
		t.Skip(startErr)
	}
	if startErr != nil {
		t.Fatal(startErr)
	}
}

var silenceEnvtest = sync.OnceFunc(func() { ctrllog.SetLogger(logr.Discard()) })

// Start starts a cluster, which the caller must stop.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	silenceEnvtest()
	options.Version = cmp.Or(options.Version, DefaultVersion)
	options.CustomMetricsVersion = cmp.Or(options.CustomMetricsVersion, "v1beta2")
	found, err := findBinaries(ctx, options.Version)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "autoscale-explain-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{options: options, binaries: found, dir: dir}
	c.onStop(func() { _ = os.RemoveAll(dir) })
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, fmt.Errorf("starting Kubernetes %s: %w", options.Version, err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if err := c.startControlPlane(); err != nil {
		return err
	}
	if c.User, err = c.AddUser("admin", "system:masters"); err != nil {
		return err
	}
	if c.Client, err = newClient(c.Config); err != nil {
		return err
	}
	if err := c.awaitReady(ctx); err != nil {
		return err
	}
	c.Metrics, err = c.startMetrics(ctx)
	return err
}

func (c *Cluster) startControlPlane() error {
	etcd, err := c.tether(c.binaries.tools.path("etcd"))
	if err != nil {
		return err
	}
	apiServer, err := c.tether(c.binaries.server.path("kube-apiserver"))
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.dir, "control-plane.log"))
	if err != nil {
		return err
	}
	c.plane.Etcd = &envtest.Etcd{
		Path: etcd, DataDir: filepath.Join(c.dir, "etcd-data"), StartTimeout: patience, Out: log, Err: log,
	}
	c.plane.APIServer = &envtest.APIServer{Path: apiServer, CertDir: c.dir, StartTimeout: patience, Out: log, Err: log}
	// These plugins wait for controllers that do not run here.
	flags := c.plane.APIServer.Configure().Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition")
	flags.Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if c.options.FeatureGates != "" {
		flags.Set("feature-gates", c.options.FeatureGates)
	}
	c.onStop(func() {
		killTethered(apiServer)
		killTethered(etcd)
		_ = c.plane.Stop() // This only waits, and may complain that they are gone already.
		_ = log.Close()
	})
	if err := c.plane.Start(); err != nil {
		return fmt.Errorf("%w\n%s", err, tail(log.Name()))
	}
	return nil
}

func newClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, vpav1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

func (c *Cluster) awaitReady(ctx context.Context) error {
	return Await(ctx, "the API server to be ready", func() (bool, error) {
		_, err := c.Get(ctx, "/readyz")
		return err == nil, nil
	})
}

// StopAPIServer kills the API server, breaking every connection to it. The objects stay in etcd.
func (c *Cluster) StopAPIServer() {
	killTethered(c.plane.APIServer.Path)
	_ = c.plane.APIServer.Stop() // This only waits, and may complain that it is gone already.
}

// RestartAPIServer stops the API server if it is running, and starts it again at the same address.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.StopAPIServer()
	if err := c.plane.APIServer.Start(); err != nil {
		return err
	}
	return c.awaitReady(ctx)
}

// Stop ends every process and server of the cluster, and removes its files.
func (c *Cluster) Stop() {
	c.mu.Lock()
	cleanups := c.cleanups
	c.cleanups = nil
	c.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

func (c *Cluster) onStop(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

// StartControllerManager runs the real HPA controller, and no other, until it is stopped. It passes
// over every HPA each second. Later flags override earlier ones, so flags can change any of that.
func (c *Cluster) StartControllerManager(flags ...string) (*Process, error) {
	args := []string{
		"--kubeconfig=" + c.Kubeconfig,
		"--controllers=horizontalpodautoscaling",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=5000",
		"--kube-api-burst=5000",
		"--horizontal-pod-autoscaler-sync-period=1s",
	}
	if c.options.FeatureGates != "" {
		args = append(args, "--feature-gates="+c.options.FeatureGates)
	}
	return c.startProcess(c.binaries.server.path("kube-controller-manager"), append(args, flags...)...)
}
