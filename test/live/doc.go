// Package live tests the plugin as it is used in an incident: through the real kubectl, against a
// real API server, by someone with few rights, while parts of the cluster are broken.
//
// Most tests share one cluster and only read it. It holds the scenes in testdata, with the status
// that the real HPA controller wrote before it was stopped. A test that changes anything starts a
// cluster of its own.
package live
