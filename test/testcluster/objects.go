package testcluster

import (
	"context"
	"fmt"
	"reflect"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// holdFinalizer keeps a deleted object in the terminating state.
const holdFinalizer = "autoscale-explain.test/hold"

// Create stores objects in order, and updates each with what the API server made of it. Unlike a
// plain create, it also:
//   - makes the namespace if it is missing;
//   - writes the status;
//   - leaves an object that has a deletionTimestamp terminating;
//   - gives an owner reference the UID of the object of that kind and name earlier in the call.
func (c *Cluster) Create(ctx context.Context, objects ...client.Object) error {
	type identity struct{ namespace, kind, name string }
	uids := map[identity]types.UID{}
	for _, object := range objects {
		kind, err := c.Client.GroupVersionKindFor(object)
		if err != nil {
			return err
		}
		owners := object.GetOwnerReferences()
		for i, owner := range owners {
			if uid, known := uids[identity{object.GetNamespace(), owner.Kind, owner.Name}]; known {
				owners[i].UID = uid
			}
		}
		object.SetOwnerReferences(owners)
		if err := c.create(ctx, object); err != nil {
			return fmt.Errorf("creating %s %s: %w", kind.Kind, client.ObjectKeyFromObject(object), err)
		}
		uids[identity{object.GetNamespace(), kind.Kind, object.GetName()}] = object.GetUID()
	}
	return nil
}

// CreateGroups calls [Cluster.Create] for each group, several at a time.
func (c *Cluster) CreateGroups(ctx context.Context, groups [][]client.Object) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(16)
	for _, group := range groups {
		workers.Go(func() error { return c.Create(ctx, group...) })
	}
	return workers.Wait()
}

func (c *Cluster) create(ctx context.Context, object client.Object) error {
	wanted := object.DeepCopyObject().(client.Object)
	terminating := wanted.GetDeletionTimestamp() != nil
	if terminating {
		object.SetDeletionTimestamp(nil)
		object.SetFinalizers(append(object.GetFinalizers(), holdFinalizer))
	}
	object.SetResourceVersion("")
	if err := c.createInNamespace(ctx, object); err != nil {
		return err
	}
	if copyStatus(wanted, object) {
		// A kind without the subresource has taken its status already.
		if err := c.Client.Status().Update(ctx, object); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if !terminating {
		return nil
	}
	if err := c.Client.Delete(ctx, object); err != nil {
		return err
	}
	return c.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
}

func (c *Cluster) createInNamespace(ctx context.Context, object client.Object) error {
	if name := object.GetNamespace(); name != "" {
		if _, made := c.namespaces.Load(name); !made {
			err := c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
			if client.IgnoreAlreadyExists(err) != nil {
				return err
			}
			c.namespaces.Store(name, true)
		}
	}
	err := c.Client.Create(ctx, object)
	if _, isNamespace := object.(*corev1.Namespace); isNamespace && apierrors.IsAlreadyExists(err) {
		return c.Client.Update(ctx, object)
	}
	return err
}

// copyStatus reports whether there was a status to copy.
func copyStatus(from, to client.Object) bool {
	if source, ok := from.(*unstructured.Unstructured); ok {
		status, present := source.Object["status"]
		if present {
			to.(*unstructured.Unstructured).Object["status"] = status
		}
		return present
	}
	if source, ok := from.(*corev1.Pod); ok && source.Status.Phase != "" && source.Status.QOSClass == "" {
		// The API server works out the class, and refuses to have it changed.
		source.Status.QOSClass = to.(*corev1.Pod).Status.QOSClass
	}
	status := reflect.ValueOf(from).Elem().FieldByName("Status")
	if !status.IsValid() || status.IsZero() {
		return false
	}
	reflect.ValueOf(to).Elem().FieldByName("Status").Set(status)
	return true
}

// InstallCRDs creates or updates the definitions and waits until their kinds are served.
func (c *Cluster) InstallCRDs(crds ...*apiextensionsv1.CustomResourceDefinition) error {
	_, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: patience})
	return err
}
