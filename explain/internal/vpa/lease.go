package vpa

import (
	"cmp"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// leaseNamespace is empty where the updater is not visible.
func (c *Case) leaseNamespace() string {
	return cmp.Or(c.Updater.LeaseNamespace, ptr.Deref(c.Updater.Found, snapshot.Component{}).Namespace)
}

func (c *Case) leaseGap() *snapshot.Gap {
	return c.Namespace.Cluster().In(c.leaseNamespace()).Gap(kinds.Lease.Name, c.Updater.LeaseName)
}

// staleLease says why the updater takes the webhook for dead. Where the components are
// not visible, a Lease that is missing proves nothing.
func (c *Case) staleLease() string {
	updater, index := c.Updater, c.Namespace.Cluster()
	namespace := c.leaseNamespace()
	if !updater.UsesLease {
		return ""
	}
	var newest *coordinationv1.Lease
	renewed := func(lease *coordinationv1.Lease) time.Time {
		if at := lease.Spec.RenewTime; at != nil && at.After(lease.CreationTimestamp.Time) {
			return at.Time
		}
		return lease.CreationTimestamp.Time
	}
	for _, lease := range index.Leases {
		expected := namespace == "" || lease.Namespace == namespace || lease.Namespace == metav1.NamespaceSystem
		if lease.Name == updater.LeaseName && expected && (newest == nil || renewed(lease).After(renewed(newest))) {
			newest = lease
		}
	}
	switch {
	case newest != nil && c.Now.Sub(renewed(newest)) > updater.LeaseTimeout:
		return fmt.Sprintf("the webhook's Lease %s/%s was last renewed %s ago", newest.Namespace, newest.Name, phrase.Duration(c.Now.Sub(renewed(newest))))
	case newest == nil && updater.Found != nil && !index.Dump && c.leaseGap() == nil:
		return fmt.Sprintf("the webhook's Lease %s/%s does not exist", namespace, updater.LeaseName)
	}
	return ""
}
