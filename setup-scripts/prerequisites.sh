# shellcheck shell=bash
# Installs what a machine lacks. Sourced by quickstart, tests/run and .ci/run, from the root of the repository.

# A user's PATH often lacks the system tools, and rustup's folder until the next login.
PATH=$PATH:/usr/sbin:/sbin:${CARGO_HOME:-$HOME/.cargo}/bin

say() { printf '==> %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  else
    have sudo || fail "'$*' needs root, and sudo is not installed"
    sudo "$@"
  fi
}

# package_of MANAGER COMMAND: the package that has COMMAND.
package_of() {
  case $1:$2 in
    apt-get:cc) echo gcc libc6-dev ;;
    *:cc) echo gcc ;;
    apt-get:c++) echo g++ ;;
    dnf:c++) echo gcc-c++ ;;
    *:c++) echo gcc ;;
    apt-get:go) echo golang-go ;;
    dnf:go) echo golang ;;
    apt-get:musl-gcc) echo musl-tools ;;
    pacman:musl-gcc) echo musl ;;
    apt-get:qemu-system-x86_64) echo qemu-system-x86 ;;
    apt-get:modprobe) echo kmod ;;
    apt-get:ps) echo procps ;;
    *:ps) echo procps-ng ;;
    apt-get:script) echo bsdutils ;;
    dnf:ip) echo iproute ;;
    *:ip) echo iproute2 ;;
    apt-get:useradd) echo passwd ;;
    dnf:useradd) echo shadow-utils ;;
    *:useradd) echo shadow ;;
    dnf:dbus-*) echo dbus-daemon dbus-tools ;;
    *:dbus-*) echo dbus ;;
    apt-get:javac) echo default-jdk-headless ;;
    dnf:javac) echo java-devel ;;
    *:javac) echo jdk-openjdk ;;
    apt-get:ssh-keygen) echo openssh-client ;;
    *:ssh-keygen) echo openssh ;;
    dnf:shellcheck) echo ShellCheck ;;
    pacman:python3) echo python ;;
    *:curl) echo curl ca-certificates ;;
    *:bwrap) echo bubblewrap ;;
    *:/usr/bin/time) echo time ;;
    *:node) echo nodejs ;;
    *:setpriv | *:script) echo util-linux ;;
    *:systemd-analyze) echo systemd ;;
    *) echo "$2" ;;
  esac
}

# need COMMAND...: installs those that are missing, with the system's package manager.
need() {
  local manager='' candidate command missing='' packages=() names
  for candidate in apt-get dnf pacman brew; do
    if have "$candidate"; then manager=${manager:-$candidate}; fi
  done
  for command; do
    have "$command" && continue
    missing="$missing $command"
    read -ra names <<<"$(package_of "$manager" "$command")"
    packages+=("${names[@]}")
  done
  [ -n "$missing" ] || return 0
  say "Installing ${packages[*]}"
  case $manager in
    apt-get)
      # One unreachable repository should not stop an install from the others.
      as_root apt-get update -qq || true
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}"
      ;;
    dnf) as_root dnf install --quiet --assumeyes "${packages[@]}" ;;
    pacman) as_root pacman -S --needed --noconfirm "${packages[@]}" ;;
    brew) brew install "${packages[@]}" ;;
    *) fail "install these, and try again:$missing" ;;
  esac
}

# Whether the cargo on PATH can build this workspace.
rust_is_new_enough() {
  local found
  found=$(cargo --version 2>/dev/null | cut -d' ' -f2) || return 1
  [ -n "$found" ] && [ "$(printf '%s\n' "$1" "$found" | sort -V | head -n 1)" = "$1" ]
}

# Makes a C compiler and a new enough Rust available. It never changes which toolchain is the user's default.
need_rust() {
  local wanted prefix
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  need cc
  if rust_is_new_enough "$wanted"; then return 0; fi
  prefix=$HOME/.cache/aumos-rust-$wanted
  if [ -x "$prefix/bin/cargo" ] || have micromamba; then
    [ -x "$prefix/bin/cargo" ] || say "Installing Rust into $prefix"
    [ -x "$prefix/bin/cargo" ] ||
      micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "rust>=$wanted"
    PATH=$prefix/bin:$PATH
  else
    say "Installing Rust $wanted with rustup"
    if ! have rustup; then
      need curl
      curl --proto '=https' --tlsv1.2 -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none
    fi
    rustup toolchain install "$wanted" --profile minimal --component clippy,rustfmt
    PATH=$(dirname "$(rustup which --toolchain "$wanted" cargo)"):$PATH
  fi
  hash -r
  rust_is_new_enough "$wanted" || fail "Rust $wanted or later is needed; install it from https://rustup.rs"
}

# download_node MAJOR FOLDER: unpacks the latest Linux release of that line from nodejs.org, checked against its sum.
download_node() {
  local base=https://nodejs.org/dist/latest-v$1.x folder=$2 architecture=x64 sum file
  [ "$(uname -m)" != aarch64 ] || architecture=arm64
  need curl
  read -r sum file < <(curl -fsS "$base/SHASUMS256.txt" | grep -- "-linux-$architecture.tar.gz\$") ||
    fail "cannot reach nodejs.org for Node $1; with micromamba installed, it comes from conda-forge instead"
  mkdir -p "$folder"
  curl -fsS --output "$folder/$file" "$base/$file"
  echo "$sum  $folder/$file" | sha256sum --check --quiet
  tar -xzf "$folder/$file" -C "$folder" --strip-components 1 --no-same-owner
  rm "$folder/$file"
}
