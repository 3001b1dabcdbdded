version: 2
project_name: kubectl-autoscale-explain

builds:
  - main: ./cmd/kubectl-autoscale_explain
    # kubectl reads a dash in a plugin's file name as a space, and an underscore as a dash.
    binary: kubectl-autoscale_explain
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]

archives:
  # krew/autoscale-explain.yaml refers to the archives by these names.
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - src: completions/kubectl_complete-autoscale_explain
        strip_parent: true

checksum:
  name_template: checksums.txt

# This signs nothing: it is the step that can run a command on the checksums and attach the result
# to the release. A "krews" section would repeat the manifest, which krew/install-local must be
# able to read without GoReleaser.
signs:
  - id: krew-manifest
    artifacts: checksum
    signature: autoscale-explain.yaml
    cmd: krew/render-manifest
    args: ["v{{ .Version }}", "${artifact}", "${signature}"]

release:
  # Named here, not taken from the remote, because the manifest's addresses are fixed too.
  github:
    owner: autoscale-explain
    name: kubectl-autoscale-explain
  prerelease: auto
