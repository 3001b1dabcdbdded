// Package install tests each way of getting the plugin: krew/install-local, go install, and a
// release made by GoReleaser.
//
// Each test builds the working tree as it stands, committed or not. All are skipped under -short,
// and each where a program that it needs is missing.
package install
