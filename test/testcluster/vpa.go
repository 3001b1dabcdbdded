package testcluster

import (
	"context"
	"os"
	"path/filepath"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// InstallVPA installs upstream's CRDs, from the version of its module that go.mod names.
func (c *Cluster) InstallVPA() error {
	// Unlike listing the module, listing one of its packages downloads it if need be.
	dir, err := goTool("list", "-f", "{{.Module.Dir}}", vpaModule+"/pkg/recommender")
	if err != nil {
		return err
	}
	_, err = envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{
		Paths:              []string{filepath.Join(dir, "deploy", "vpa-v1-crd-gen.yaml")},
		ErrorIfPathMissing: true,
		MaxTime:            patience,
	})
	return err
}

// StartRecommender runs the real VPA recommender with a loop every two seconds. It reads
// checkpoints only as it starts.
func (c *Cluster) StartRecommender(flags ...string) (*Process, error) {
	return c.startVPAComponent("recommender", append([]string{"--recommender-interval=2s"}, flags...))
}

// StartUpdater runs the real VPA updater with a loop every two seconds.
func (c *Cluster) StartUpdater(flags ...string) (*Process, error) {
	return c.startVPAComponent("updater", append([]string{"--updater-interval=2s"}, flags...))
}

// StartAdmissionController runs the real VPA webhook, and waits the ten seconds that it takes to
// register itself and write its Lease. Upstream has no flag to keep its port to loopback.
func (c *Cluster) StartAdmissionController(ctx context.Context, flags ...string) (*Process, error) {
	certFile, keyFile, err := c.writeWebhookCertificate()
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "vpa-admission-controller"},
	}
	// One left by an earlier webhook would pass for the sign that this one is ready.
	if err := c.Client.Delete(ctx, lease); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	process, err := c.startVPAComponent("admission-controller", append([]string{
		"--client-ca-file=" + certFile, "--tls-cert-file=" + certFile, "--tls-private-key=" + keyFile,
		"--register-by-url", "--webhook-address=https://127.0.0.1", "--webhook-port=" + port, "--port=" + port,
		"--status-lease-namespace=" + lease.Namespace, "--status-lease-update-interval=1s",
	}, flags...))
	if err != nil {
		return nil, err
	}
	return process, process.Await(ctx, "the webhook's Lease", func() (bool, error) {
		err := c.Client.Get(ctx, client.ObjectKeyFromObject(lease), lease)
		return err == nil, client.IgnoreNotFound(err)
	})
}

func (c *Cluster) writeWebhookCertificate() (certFile, keyFile string, err error) {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return "", "", err
	}
	certFile, keyFile = filepath.Join(c.dir, "webhook.crt"), filepath.Join(c.dir, "webhook.key")
	if err := os.WriteFile(certFile, chain, 0o600); err != nil {
		return "", "", err
	}
	return certFile, keyFile, os.WriteFile(keyFile, key, 0o600)
}

func (c *Cluster) startVPAComponent(name string, flags []string) (*Process, error) {
	program, err := build(vpaModule + "/pkg/" + name)
	if err != nil {
		return nil, err
	}
	return c.startProcess(program, append([]string{
		"--kubeconfig=" + c.Kubeconfig, "--address=127.0.0.1:0", "--kube-api-qps=5000", "--kube-api-burst=5000",
	}, flags...)...)
}
