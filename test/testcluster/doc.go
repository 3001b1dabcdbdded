// Package testcluster runs a real Kubernetes control plane on loopback, for tests and benchmarks.
//
// A cluster is etcd and kube-apiserver with RBAC on, and a stand-in for the three metrics APIs.
// There is no kubelet and no scheduler: autoscalers only read and write API objects, so a test
// writes the pods and their status itself. Nothing acts on the objects until the test starts the
// real kube-controller-manager or a real VPA component.
//
//	cluster := testcluster.New(t, testcluster.Options{})
//	err := cluster.Create(ctx, deployment, pod, hpa)
//	cluster.Metrics.SetPods(testcluster.Sample(pod, usage))
//	result, err := cluster.Explain(ctx, "hpa", "web", "-o", "json")
//
// # Binaries
//
// They are looked for in $AUTOSCALE_EXPLAIN_TEST_BINARIES, or else in autoscale-explain under the
// user's cache directory:
//
//	kubernetes-VERSION/bin/kube-apiserver
//	kubernetes-VERSION/bin/kube-controller-manager
//	tools/bin/etcd
//	tools/bin/kubectl
//
// What is missing is installed from conda-forge when micromamba is on PATH. Otherwise [New] skips
// the test, as it does under -short. With AUTOSCALE_EXPLAIN_REQUIRE_CLUSTER=1, missing binaries fail
// the test instead.
//
// The plugin and the VPA components are built from this module on first use.
// $AUTOSCALE_EXPLAIN_TEST_PLUGIN names a plugin binary to run instead.
package testcluster
