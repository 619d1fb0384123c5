# shellcheck shell=bash
# KIND RELEASE HIDDEN...: the part of packaging/check that runs as root on the throw-away machine, and nowhere else.
set -euo pipefail
[ -d /run/test-machine ] || { echo "error: run packaging/check instead" >&2 && exit 2; }
kind=$1
cp -R "$2" /tmp/release
chmod -R a+rX /tmp/release
cd /tmp/release
for folder in "${@:3}"; do
  if [ -d "$folder" ]; then mount -t tmpfs hidden "$folder"; fi
done

# This makes /usr private for dpkg, and covers the programs that the machine came with.
mkdir /run/usr-upper /run/usr-work
mount -t overlay overlay -o lowerdir=/usr,upperdir=/run/usr-upper,workdir=/run/usr-work /usr
rm -f /usr/{,local/}bin/aumos-{supervisor,setup,launcher}
[ -x /usr/bin/node ] || ln -sf /opt/aumos-test-tools/node-22/bin/node /usr/local/bin/node
# Minimal images tell dpkg to leave man pages out.
rm -f /etc/dpkg/dpkg.cfg.d/*
echo 'investor ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/investor
echo "127.0.0.1 $(uname -n)" >>/etc/hosts

as_investor() { su - investor -c "cd /tmp/release && PATH=\$HOME/.cargo/bin:\$PATH && $1"; }
run_accounts() { getent passwd | grep -c '^_aumos-' || true; }
# Ids of this machine's own, so that other throw-away machines do not count against its process limits.
setup_options="--first-id $((AUMOS_TEST_FIRST_ID + 100))"

case $kind in
  deb)
    as_investor 'sha256sum --check --quiet SHA256SUMS && sudo apt-get install -qq --no-install-recommends ./aumos-supervisor_*.deb'
    as_investor "sudo aumos-setup install $setup_options"
    share=/usr/share
    ;;
  tarball)
    as_investor 'sudo tar -xzf aumos-supervisor-*-linux.tar.gz -C /usr/local --strip-components=1 --keep-directory-symlink --no-overwrite-dir'
    as_investor "sudo aumos-setup install $setup_options"
    share=/usr/local/share
    ;;
  cargo)
    as_investor "cp -R cargo ~/.cargo && sudo ~/.cargo/bin/aumos-setup install $setup_options"
    ;;
esac >/dev/null

as_investor 'aumos-supervisor demo'
# shellcheck disable=SC2016 # The investor's shell expands it.
as_investor 'aumos-supervisor install --yes --runtime reference "$(aumos-supervisor new Kept)" && aumos-supervisor run kept' >/dev/null
[ "$(run_accounts)" -gt 0 ]
if [ "$kind" != cargo ]; then
  zgrep -q 'portfolio' "$share/man/man1/aumos-supervisor-install.1.gz"
  zgrep -q 'operator' "$share/man/man8/aumos-setup.8.gz"
  bash -c ". $share/bash-completion/completions/aumos-supervisor && complete -p aumos-supervisor" >/dev/null
fi

journal=$(as_investor 'aumos-supervisor journal verify')
cp "$(as_investor 'command -v aumos-supervisor')" /tmp/aumos-supervisor
if [ "$kind" = deb ]; then
  # An upgrade replaces the privileged launcher, and keeps the accounts.
  echo older >/usr/local/libexec/aumos/aumos-launcher
  dpkg --install ./*.deb >/dev/null
  as_investor 'aumos-supervisor demo' >/dev/null 2>&1
  journal=$(as_investor 'aumos-supervisor journal verify')
  as_investor 'sudo apt-get purge -qq aumos-supervisor' >/dev/null
  [ ! -e /usr/bin/aumos-supervisor ]
else
  "$(as_investor 'command -v aumos-setup')" uninstall >/dev/null
fi
[ "$(run_accounts)" = 0 ]
[ ! -e /usr/local/libexec/aumos ]
[ "$(as_investor '/tmp/aumos-supervisor journal verify')" = "$journal" ]
