# shellcheck shell=bash
# What ./dev needs. Each function installs what is missing and says so, or says what to install.

export GFXFIT_CACHE=${GFXFIT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gfxfit}
mkdir -p "$GFXFIT_CACHE"
WASM_TARGET=wasm32-unknown-unknown
CONDA_RUST=1.96.0
RUFF_VERSION=0.17.8
ACTIONLINT_VERSION=1.7.12
MYPY_VERSION=2.5.0
MATURIN_VERSION=1.17.3
ZIG_VERSION=0.15.2
export UV_VERSION=0.14.0
export MSGPACK_VERSION=1.1.2
RUNTIMES=(5.2.3-debian 5.7.1-debian 6.0.2 6.1.0 6.3.3 6.4.3-debian 7.2.4-debian)
VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
export VERSION
OLDEST_RUST=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)

say() { printf '[dev] %s\n' "$*" >&2; }

fail() {
  say "$*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# `want` notes Debian's packages and `install_wanted` gets them, so that a user who is not root hears of them all at once.
WANTED=()

want() { # program, the packages that bring it...
  has "$1" || WANTED+=("${@:2}")
}

install_wanted() {
  [ ${#WANTED[@]} != 0 ] || return 0
  local sudo=()
  has apt-get || fail "please install ${WANTED[*]} (these are Debian's names), then run this again"
  if [ "$(id -u)" != 0 ]; then
    sudo=(sudo)
    if ! has sudo || ! { [ -t 0 ] || sudo -n true 2>/dev/null; }; then
      fail "please run this as root, then try again: apt-get install ${WANTED[*]}"
    fi
  fi
  say "installing ${WANTED[*]} with apt-get"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${WANTED[@]}" >/dev/null
  WANTED=()
}

need() { # as for want
  want "$@"
  install_wanted
}

want_browser() {
  want "${CHROMEDRIVER:-chromedriver}" chromium chromium-driver fonts-inter
  want python3 python3
  want npm nodejs npm
}

want_simulator() {
  want cc gcc libc6-dev
  want pkg-config pkg-config
  pkg-config --exists libdrm_amdgpu 2>/dev/null || WANTED+=(libdrm-dev linux-libc-dev)
  # The simulator decodes instructions with LLVM 19 or later.
  compgen -G '/usr/lib/*/libLLVM.so.[12][0-9].1' >/dev/null || [ -n "${SIMGPU_LLVM:-}" ] || WANTED+=(libllvm22)
}

# All of Debian's that `./dev test` takes. Names in SKIPPED the tests that cannot run.
need_test_packages() {
  want_browser
  want_simulator
  want "${FIREFOX:-firefox-esr}" firefox-esr
  want shellcheck shellcheck
  # The manual's examples call these.
  want curl curl
  want jq jq
  want patchelf patchelf
  # What `disasm` is held against.
  want llvm-objdump-22 llvm-22
  # `slim` and `mend` must suit what every linker writes.
  want ld.gold binutils-gold
  want ld.lld lld
  want mold mold
  # These pack and unpack what the tests of packages compare.
  for tool in zip unzip cpio zstd bzip2 makeself umoci skopeo; do want $tool $tool; done
  want xz xz-utils
  want /sbin/mkfs.ext4 e2fsprogs
  want bsdtar libarchive-tools
  want rpmbuild rpm
  want mksquashfs squashfs-tools
  # A proxy in front of the server, and the certificate that people make for it.
  want /usr/sbin/nginx nginx-light
  want openssl openssl
  # A DNS name with many addresses.
  compgen -G '/usr/lib/*/libnss_wrapper.so' >/dev/null || WANTED+=(libnss-wrapper)
  export SKIPPED=()
  if [ "$(id -u)" = 0 ]; then
    want slurmctld slurmctld slurmd slurm-client munge iproute2
  else
    say "skipping the test on Slurm, which takes root"
    SKIPPED=(--skip slurm::)
  fi
  if ! has micromamba; then
    say "skipping the tests of doctor and run on a runtime, which take conda-forge's"
    SKIPPED+=(--skip live::doctor:: --skip live::run:: --skip guide::)
  fi
  install_wanted
}

conda_install() { # folder, packages...
  [ -e "$1/.complete" ] && return
  say "installing ${*:2} from conda-forge into $1"
  micromamba create -q -y -p "$1" --override-channels -c conda-forge "${@:2}" >&2 && touch "$1/.complete"
}

rust_is_new_enough() {
  has cargo && rustc --version 2>/dev/null | cut -d' ' -f2 | cat <(echo "$OLDEST_RUST") - | sort -CV && rustc --version >/dev/null
}

has_wasm_target() { [ -d "$(rustc --print target-libdir --target "$WASM_TARGET" 2>/dev/null)" ]; }

# The page needs a wasm32 target: Rust's own if it has one or rustup can add it, or else a second toolchain's.
need_rust() {
  local conda=$GFXFIT_CACHE/rust-$CONDA_RUST
  need cc gcc libc6-dev
  if rust_is_new_enough; then
    has_wasm_target && return
    if [ ! -e "$conda/.complete" ] && has rustup; then
      say "adding the $WASM_TARGET target with rustup"
      rustup target add "$WASM_TARGET" 2>/dev/null && has_wasm_target && return
      say "rustup could not add it"
    fi
  fi
  [ -e "$conda/.complete" ] || has micromamba ||
    fail "please install Rust $OLDEST_RUST or later with the $WASM_TARGET target (https://rustup.rs), or micromamba, which can fetch both"
  conda_install "$conda" "rust=$CONDA_RUST" "rust-std-$WASM_TARGET=$CONDA_RUST"
  rust_is_new_enough || export PATH=$conda/bin:$PATH
  export GFXFIT_WASM_TOOLCHAIN=$conda
}

# The cargo that builds for wasm32. A second toolchain has a target folder of its own, so that the two never rebuild each
# other's work.
wasm_cargo() {
  local bin=${GFXFIT_WASM_TOOLCHAIN:+$GFXFIT_WASM_TOOLCHAIN/bin:}
  # Cargo looks for its subcommands in its home first, unless that is on PATH.
  PATH=$bin$PATH:${CARGO_HOME:-$HOME/.cargo}/bin CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}${bin:+/page} cargo "$@"
}

need_linters() {
  if ! cargo clippy --version >/dev/null 2>&1 || ! cargo fmt --version >/dev/null 2>&1; then
    has rustup || fail "please install clippy and rustfmt"
    say "adding clippy and rustfmt with rustup"
    rustup component add clippy rustfmt
  fi
  need_python_tool ruff "$RUFF_VERSION"
  export RUFF=$GFXFIT_CACHE/ruff-$RUFF_VERSION/bin/ruff
  need_python_tool mypy "$MYPY_VERSION"
  export MYPY=$GFXFIT_CACHE/mypy-$MYPY_VERSION ACTIONLINT=
  if has micromamba; then
    conda_install "$GFXFIT_CACHE/actionlint-$ACTIONLINT_VERSION" "actionlint=$ACTIONLINT_VERSION"
    ACTIONLINT=$GFXFIT_CACHE/actionlint-$ACTIONLINT_VERSION/bin/actionlint
  else
    say "skipping actionlint, which comes from conda-forge"
  fi
}

# zig is the C compiler and the linker, since it can link against an old glibc. maturin runs it as a Python module.
need_wheel_tools() {
  need_python_tool maturin "$MATURIN_VERSION"
  need_python_tool ziglang "$ZIG_VERSION"
  export PATH=$GFXFIT_CACHE/maturin-$MATURIN_VERSION/bin:$PATH PYTHONPATH=$GFXFIT_CACHE/ziglang-$ZIG_VERSION
}

need_targets() { # Rust's names...
  for target in "$@"; do
    [ ! -d "$(rustc --print target-libdir --target "$target")" ] || continue
    say "adding the $target target with rustup"
    rustup target add "$target" || fail "cannot add the $target target: add --native to package for this machine alone"
  done
}

# For the programs of other platforms.
need_emulators() {
  want wine wine wine64
  want qemu-aarch64 qemu-user
  install_wanted
  need_wheel_tools
  conda_install "$GFXFIT_CACHE/glibc-2.17-aarch64" sysroot_linux-aarch64=2.17
  export QEMU_LD_PREFIX=$GFXFIT_CACHE/glibc-2.17-aarch64/aarch64-conda-linux-gnu/sysroot
}

# Its disassembler is the oracle for gfxfit-isa. Only conda-forge has 23.
need_llvm() { # releases...
  for release in "$@"; do
    if [ "$release" = 22 ]; then
      compgen -G '/usr/lib/*/libLLVM.so.22.1' >/dev/null || WANTED+=(libllvm22)
      install_wanted
      export GFXFIT_LLVM_22=libLLVM.so.22.1
    else
      conda_install "$GFXFIT_CACHE/llvm-23" libllvm23
      export GFXFIT_LLVM_23=$GFXFIT_CACHE/llvm-23/lib/libLLVM.so.23.1
    fi
  done
}

need_old_glibc() {
  has micromamba || fail "please install micromamba, which can fetch glibc 2.17"
  need patchelf patchelf
  need curl curl
  conda_install "$GFXFIT_CACHE/glibc-2.17" sysroot_linux-64=2.17
  export GFXFIT_OLD_GLIBC=$GFXFIT_CACHE/glibc-2.17/x86_64-conda-linux-gnu/sysroot/lib64
}

need_python_tool() { # name, version
  local folder=$GFXFIT_CACHE/$1-$2
  [ -e "$folder/$1" ] && return
  python3 -m pip --version >/dev/null 2>&1 || WANTED+=(python3-pip)
  install_wanted
  say "installing $1 into $folder"
  python3 -m pip install --quiet --disable-pip-version-check --upgrade --target "$folder" "$1==$2"
}

need_browser() {
  want_browser
  install_wanted
  need_node
}

need_node() {
  need npm nodejs npm
  [ npm/node_modules/.package-lock.json -nt npm/package-lock.json ] && return
  say "installing npm's tools"
  npm ci --silent --no-audit --prefix npm
}

need_corpus() {
  need unzip unzip
  export GFXFIT_CORPUS=$GFXFIT_CACHE/corpus
  tests/corpus/fetch "$GFXFIT_CORPUS"
}

need_peers() {
  need llvm-readobj-22 llvm-22
  need /usr/bin/time time
  need xz xz-utils
  need bzip2 bzip2
  need zstd zstd
  need curl curl
  need patchelf patchelf
  need /usr/bin/python3 python3
}

need_simulator() {
  want_simulator
  install_wanted
  export GFXFIT_SIMGPU=$GFXFIT_CACHE/simgpu
  tests/simgpu/build "$GFXFIT_SIMGPU"
}

unpack_debian() { # folder, suite, packages...
  [ -e "$1/.complete" ] && return
  say "unpacking ${*:3} from Debian $2 into $1"
  tests/simgpu/unpack-debian "$@" >&2 && touch "$1/.complete"
}

need_programs() { # names of the trees...
  export GFXFIT_PROGRAMS=$GFXFIT_CACHE/programs
  for name in "$@"; do
    local folder=$GFXFIT_PROGRAMS/$name llama=(libggml0-backend-hip llama.cpp-tests)
    case $name in
      llama) unpack_debian "$folder" sid "${llama[@]}" rocm-opencl-icd clinfo ;;
      rocblas) unpack_debian "$folder" experimental librocblas5 ;;
      5.7.1-debian) unpack_debian "$folder" trixie librocblas0 libamdhip64-5 ;;
      6.4.3-debian) unpack_debian "$folder" sid "${llama[@]}" libmiopen1 libhipblaslt1 libhiprtc6 libhiprtc-builtins6 ;;
      7.2.4-debian) unpack_debian "$folder" experimental librocblas5 libmiopen1 libhipblaslt1 libhiprtc7 libhiprtc-builtins7 ;;
    esac
  done
}

# The OpenMP and OpenCL loaders of tests/loaders, and the compilers that its programs are built with.
need_loaders() {
  local trees=$GFXFIT_CACHE/loaders opencl=(rocm-opencl-icd ocl-icd-libopencl1)
  need ld.lld-22 lld-22
  need_simulator
  for release in "${RUNTIMES[@]}"; do need_runtime "$release"; done
  unpack_debian "$trees/bookworm" bookworm gcc-12-offload-amdgcn libgomp-plugin-amdgcn1
  unpack_debian "$trees/gcc-13" trixie gcc-13-offload-amdgcn
  unpack_debian "$trees/trixie" trixie gcc-14-offload-amdgcn libgomp-plugin-amdgcn1 "${opencl[@]}"
  unpack_debian "$trees/experimental" experimental "${opencl[@]}"
  # The packages of these versions conflict, so each is fetched by itself.
  [ -e "$trees/sid/.complete" ] || for version in 19 21 22 23; do
    tests/simgpu/unpack-debian "$trees/sid" sid {clang,clang-tools,lld,llvm}-$version liboffload-$version-dev >&2
  done
  unpack_debian "$trees/sid" sid gcc-{14,15,16}-offload-amdgcn g++-16 gfortran-16 libgomp-plugin-amdgcn1 "${opencl[@]}"
}

usual_runtime() { if has micromamba; then echo 6.3.3; else echo 5.2.3-debian; fi; }

# Points the live tests at a real runtime.
need_runtime() { # release
  local release=$1
  local folder=$GFXFIT_CACHE/runtimes/$release
  export GFXFIT_RELEASE=$release GFXFIT_RUNTIME=$folder/usr/lib/x86_64-linux-gnu
  case $release in
    5.2.3-debian) unpack_debian "$folder" bookworm libamdhip64-5 ;;
    5.7.1-debian) unpack_debian "$folder" trixie libamdhip64-5 ;;
    6.4.3-debian) unpack_debian "$folder" sid libamdhip64-6 ;;
    7.2.4-debian) unpack_debian "$folder" experimental libamdhip64-7 ;;
    *) GFXFIT_RUNTIME=$folder/lib && conda_install "$folder" "hip-runtime-amd=$release" ;;
  esac
}

# Only conda-forge has clang 23, and it comes with no linker or bundler.
need_compiler() {
  need ld.lld-22 lld-22
  need clang-offload-bundler-22 clang-tools-22
  export PATH=$PATH:/usr/lib/llvm-22/bin
  [ -n "${GFXFIT_CLANG:-}" ] || conda_install "$GFXFIT_CACHE/clang-23" clang=23
  export GFXFIT_CLANG=${GFXFIT_CLANG:-$GFXFIT_CACHE/clang-23/bin/clang-23}
}
