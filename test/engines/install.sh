#!/usr/bin/env bash
# Installs vLLM, SGLang and their routers for the CPU, aiperf, a Kubernetes control plane, and two tiny models. All of
# it goes into a cache outside the checkout, which takes 9 GB. A part is made again when one of its inputs changes.
set -euo pipefail

inputs=$(cd "$(dirname "${BASH_SOURCE[0]}")/install" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rigsmith-tests/engines
export UV_NATIVE_TLS=1 DO_NOT_TRACK=1

# unless_current FUNCTION FILE...: calls it unless it has succeeded with these files.
unless_current() {
  local digest
  digest=$(cd "$inputs" && { declare -f "$1" && cat "${@:2}"; } | sha256sum)
  [[ ! -f $1.done || $(<"$1.done") != "$digest" ]] || return 0
  rm -f "$1.done"
  "$1"
  echo "$digest" >"$1.done"
}

install_uv() {
  python3 -c 'import ensurepip' 2>/dev/null ||
    { apt-get update -qq && apt-get install -qq -y --no-install-recommends python3-venv >/dev/null; }
  python3 -m venv --clear tools
  tools/bin/pip install -q --disable-pip-version-check uv
}

site_of() { "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

# Most of these tests' time is Python's imports. The system's optimised build, and fewer collections, save a third.
new_environment() {
  tools/bin/uv venv -q --clear --python /usr/bin/python3 "$1"
  echo 'import gc; gc.set_threshold(200_000)' >"$(site_of "$1")/fewer-collections.pth"
}

install_vllm() {
  local site
  echo "Installing vLLM for the CPU"
  new_environment venv
  # Without dependencies: the wheel asks for a build of torch that PyPI lacks, and PyPI's own works.
  tools/bin/uv pip install -q --python venv --no-deps -r "$inputs/requirements.txt"
  tools/bin/uv pip install -q --python venv --no-deps --require-hashes -r "$inputs/vllm.txt"

  # Its `vllm` command looks for a distribution of that name.
  site=$(site_of venv)
  mkdir -p "$site/vllm-0.26.0+cpu.dist-info"
  printf 'Metadata-Version: 2.1\nName: vllm\nVersion: 0.26.0+cpu\n' >"$site/vllm-0.26.0+cpu.dist-info/METADATA"
  venv/bin/python "$inputs/patch_vllm.py" "$site"
}

# A layer over vLLM's environment, since Dynamo pins libraries that vLLM's own tests leave alone.
install_vllm_routers() {
  new_environment vllm-routers
  tools/bin/uv pip install -q --python vllm-routers --no-deps --only-binary :all: -r "$inputs/vllm-routers.txt"
  site_of venv >"$(site_of vllm-routers)/vllm.pth"
}

install_sglang() {
  echo "Installing SGLang for the CPU"
  new_environment sglang
  tools/bin/uv pip install -q --python sglang --no-deps --only-binary :all: -r "$inputs/sglang.txt"
  cp "$inputs/sgl_kernel.py" "$(site_of sglang)"
}

install_aiperf() {
  new_environment aiperf
  tools/bin/uv pip install -q --python aiperf --no-deps -r "$inputs/aiperf.txt"
}

# etcd and NATS, and what Mooncake links to even for TCP. Unpacked, so that no service starts.
unpack_services() {
  local deb
  rm -rf debs bin lib && mkdir debs bin lib
  apt-get update -qq
  (cd debs && apt-get download -qq -o APT::Sandbox::User=root \
    etcd-server nats-server libibverbs1 libnl-3-200 libnl-route-3-200 libnuma1)
  for deb in debs/*.deb; do dpkg -x "$deb" debs; done
  cp debs/usr/bin/etcd debs/usr/sbin/nats-server bin
  find debs -name 'lib*.so.*' -exec cp -Pt lib {} +
  rm -r debs
  LD_LIBRARY_PATH=$PWD/lib sglang/bin/python -c 'import mooncake.engine'
}

install_kubernetes() {
  local conda
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  [[ -n $conda ]] || { echo "Install micromamba, with which this script gets Kubernetes." >&2 && return 1; }
  echo "Unpacking Kubernetes"
  rm -rf kubernetes
  "$conda" create -y -q -p "$PWD/kubernetes" -c conda-forge \
    kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 >/dev/null
}

make_models() { venv/bin/python "$inputs/tiny_models.py" models; }

mkdir -p "$cache"
cd "$cache"
exec 9>lock
flock 9
{
  unless_current install_uv /dev/null
  unless_current install_vllm requirements.txt vllm.txt patch_vllm.py
  unless_current make_models tiny_models.py
  unless_current install_vllm_routers vllm-routers.txt
  unless_current install_sglang sglang.txt sgl_kernel.py
  unless_current install_aiperf aiperf.txt
  unless_current unpack_services /dev/null
  unless_current install_kubernetes /dev/null
} 9>&-
