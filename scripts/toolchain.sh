# shellcheck shell=bash
# Sourced by the other scripts: gets what a fresh machine lacks, or says what to install.

fail() {
  echo "error: $*" >&2
  exit 2
}

has() {
  command -v "$1" > /dev/null
}

# Installs Debian packages where that needs no password, and otherwise names them.
apt_install() {
  local as_root=()
  [[ $EUID -eq 0 ]] || as_root=(sudo --non-interactive)
  echo "Installing $*" >&2
  if ! { has apt-get && "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" > /dev/null; }; then
    fail "install these, then run this again: $* (on Debian: sudo apt-get install $*)"
  fi
}

need_rust() {
  has cargo || fail "install Rust 1.95 or later with rustup, then run this again"
  has cc || apt_install build-essential
  local target=wasm32-unknown-unknown
  if [[ ! -d $(rustc --print target-libdir --target "$target") ]]; then
    rustup target add "$target" || fail "install Rust's target $target: rustup target add $target"
  fi
}

# need_program NAME PACKAGE: takes a program that Debian lacks from conda-forge, into cargo's target folder.
need_program() {
  local folder=${CARGO_TARGET_DIR:-$PWD/target}/programs/$2
  PATH=$PATH:$folder/bin
  has "$1" && return
  has micromamba || fail "put $1 on the PATH, or install micromamba, which can get it from conda-forge"
  echo "Installing $2" >&2
  micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$2" > /dev/null
}

# need_python_tools NAME: installs python/requirements/NAME.txt into an environment of its own, first on the PATH.
need_python_tools() {
  local folder=${CARGO_TARGET_DIR:-$PWD/target}/programs/python-$1 list=python/requirements/$1.txt
  if ! cmp --silent "$list" "$folder/installed.txt"; then
    python3 -c 'import ensurepip' 2> /dev/null || apt_install python3-venv
    python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile --requirement "$list"
    cp "$list" "$folder/installed.txt"
  fi
  PATH=$folder/bin:$PATH
}

need_node() {
  has npm || apt_install nodejs npm
  [[ e2e/node_modules/.package-lock.json -nt e2e/package-lock.json ]] || npm --prefix e2e ci --no-audit --no-fund
}

# The headless shell opens no window of the browser's own, and takes a third less time than the whole Chromium.
need_chromium() {
  [[ -n ${CHROMIUM:-} ]] && return
  has chromium-headless-shell || ! has apt-get || (apt_install chromium-headless-shell fonts-dejavu-core) || true
  CHROMIUM=$(command -v chromium-headless-shell || command -v chromium || command -v google-chrome) ||
    fail "install Chromium, or name it in CHROMIUM"
  export CHROMIUM
}

need_firefox() {
  export FIREFOX=${FIREFOX:-$(command -v firefox-esr || command -v firefox || true)}
  [[ -n $FIREFOX ]] && return
  apt_install firefox-esr
  FIREFOX=$(command -v firefox-esr)
}
