# The source of the krew manifest. render-manifest fills in the version and the checksums.
# The caveats keep the link out of krew's bin: left there after the last plugin is uninstalled, it
# would make krew reject its own root as outdated.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: autoscale-explain
spec:
  version: v0.0.0
  homepage: https://github.com/autoscale-explain/kubectl-autoscale-explain
  shortDescription: Explain why an HPA or VPA did or did not scale
  description: |
    Explains why a HorizontalPodAutoscaler or a VerticalPodAutoscaler did what
    it did, or did nothing. It reads what the controller reads, redoes its
    arithmetic, and leads with the cause, in a report that fits in a ticket.
    It never changes the cluster.
  caveats: |
    For tab completion (kubectl 1.26 or later), link the plugin under the name
    of its completion helper, in a directory on your PATH such as ~/.local/bin:
      ln -sf "${KREW_ROOT:-$HOME/.krew}/bin/kubectl-autoscale_explain" ~/.local/bin/kubectl_complete-autoscale_explain
    On Windows, copy kubectl-autoscale_explain.exe from krew's bin directory to
    kubectl_complete-autoscale_explain.exe on your PATH, again after each upgrade.
  platforms:
    - uri: https://github.com/autoscale-explain/kubectl-autoscale-explain/releases/download/v0.0.0/kubectl-autoscale-explain_linux_amd64.tar.gz
      sha256: "0000000000000000000000000000000000000000000000000000000000000000"
      bin: kubectl-autoscale_explain
      selector:
        matchLabels: {os: linux, arch: amd64}
    - uri: https://github.com/autoscale-explain/kubectl-autoscale-explain/releases/download/v0.0.0/kubectl-autoscale-explain_linux_arm64.tar.gz
      sha256: "0000000000000000000000000000000000000000000000000000000000000000"
      bin: kubectl-autoscale_explain
      selector:
        matchLabels: {os: linux, arch: arm64}
    - uri: https://github.com/autoscale-explain/kubectl-autoscale-explain/releases/download/v0.0.0/kubectl-autoscale-explain_darwin_amd64.tar.gz
      sha256: "0000000000000000000000000000000000000000000000000000000000000000"
      bin: kubectl-autoscale_explain
      selector:
        matchLabels: {os: darwin, arch: amd64}
    - uri: https://github.com/autoscale-explain/kubectl-autoscale-explain/releases/download/v0.0.0/kubectl-autoscale-explain_darwin_arm64.tar.gz
      sha256: "0000000000000000000000000000000000000000000000000000000000000000"
      bin: kubectl-autoscale_explain
      selector:
        matchLabels: {os: darwin, arch: arm64}
    - uri: https://github.com/autoscale-explain/kubectl-autoscale-explain/releases/download/v0.0.0/kubectl-autoscale-explain_windows_amd64.zip
      sha256: "0000000000000000000000000000000000000000000000000000000000000000"
      bin: kubectl-autoscale_explain.exe
      selector:
        matchLabels: {os: windows, arch: amd64}
    - uri: https://github.com/autoscale-explain/kubectl-autoscale-explain/releases/download/v0.0.0/kubectl-autoscale-explain_windows_arm64.zip
      sha256: "0000000000000000000000000000000000000000000000000000000000000000"
      bin: kubectl-autoscale_explain.exe
      selector:
        matchLabels: {os: windows, arch: arm64}
