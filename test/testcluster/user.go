package testcluster

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// ContextName is the name of the only context in every kubeconfig of a test cluster.
const ContextName = "test"

// User is one way into the cluster: an address, credentials, and a home directory of its own, which
// holds kubectl's discovery cache.
type User struct {
	Config *rest.Config
	// Kubeconfig is the path of a file that says the same as Config.
	Kubeconfig string

	home    string
	kubectl string
}

// AddUser returns a user who has no rights but those that RBAC objects give to the name or groups.
func (c *Cluster) AddUser(name string, groups ...string) (User, error) {
	base := &rest.Config{QPS: -1, WarningHandler: rest.NoWarnings{}}
	user, err := c.plane.AddUser(envtest.User{Name: name, Groups: groups}, base)
	if err != nil {
		return User{}, err
	}
	return c.newUser(user.Config())
}

func (c *Cluster) newUser(config *rest.Config) (User, error) {
	home, err := os.MkdirTemp(c.dir, "home-")
	if err != nil {
		return User{}, err
	}
	user := User{
		Config:     config,
		Kubeconfig: filepath.Join(home, "kubeconfig"),
		home:       home,
		kubectl:    c.binaries.tools.path("kubectl"),
	}
	file := clientcmdapi.NewConfig()
	file.CurrentContext = ContextName
	file.Contexts[ContextName] = &clientcmdapi.Context{Cluster: ContextName, AuthInfo: ContextName}
	file.Clusters[ContextName] = &clientcmdapi.Cluster{
		Server:                   strings.TrimSuffix(config.Host, "/"),
		CertificateAuthorityData: config.CAData,
	}
	file.AuthInfos[ContextName] = &clientcmdapi.AuthInfo{
		ClientCertificateData: config.CertData,
		ClientKeyData:         config.KeyData,
		Token:                 config.BearerToken,
	}
	return user, clientcmd.WriteToFile(*file, user.Kubeconfig)
}

// Get returns the body of the API server's answer for a path, which may have a query.
func (u User) Get(ctx context.Context, path string) ([]byte, error) {
	api, err := discovery.NewDiscoveryClientForConfig(u.Config)
	if err != nil {
		return nil, err
	}
	return api.RESTClient().Get().RequestURI(path).MaxRetries(0).DoRaw(ctx)
}

// Env returns the variables under which kubectl acts as this user and finds the plugin under test.
func (u User) Env() ([]string, error) {
	plugin, err := PluginPath()
	if err != nil {
		return nil, err
	}
	if err := os.Symlink(plugin, filepath.Join(u.home, pluginName)); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	return u.kubectlEnv(), nil
}

func (u User) kubectlEnv() []string {
	path := []string{u.home, filepath.Dir(u.kubectl), os.Getenv("PATH")}
	return []string{
		"HOME=" + u.home,
		"KUBECONFIG=" + u.Kubeconfig,
		"PATH=" + strings.Join(path, string(os.PathListSeparator)),
	}
}

// KubectlCommand prepares the real kubectl. It inherits nothing from the environment but PATH, so
// it cannot reach the developer's own clusters.
func (u User) KubectlCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, u.kubectl, args...)
	cmd.Env = u.kubectlEnv()
	dieWithParent(cmd)
	return cmd
}

// ExplainCommand prepares `kubectl autoscale-explain`, for callers that need its streams or signals.
func (u User) ExplainCommand(ctx context.Context, args ...string) (*exec.Cmd, error) {
	env, err := u.Env()
	cmd := u.KubectlCommand(ctx, append([]string{"autoscale-explain"}, args...)...)
	cmd.Env = env
	return cmd, err
}

// Result is what a finished command left behind.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Kubectl runs the real kubectl. A non-zero exit status is a result, not an error.
func (u User) Kubectl(ctx context.Context, args ...string) (Result, error) {
	return run(u.KubectlCommand(ctx, args...))
}

// Explain runs `kubectl autoscale-explain`. A non-zero exit status is a result, not an error.
func (u User) Explain(ctx context.Context, args ...string) (Result, error) {
	cmd, err := u.ExplainCommand(ctx, args...)
	if err != nil {
		return Result{}, err
	}
	return run(cmd)
}

func run(cmd *exec.Cmd) (Result, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		return Result{}, err
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}, nil
}
