#!/bin/sh
set -eu
git init --quiet --initial-branch main /tmp/origin
echo one >/tmp/origin/file
git -C /tmp/origin add file
git -C /tmp/origin -c user.name=Manager -c user.email=manager@example.com commit --quiet --message First
git clone --quiet /tmp/origin /tmp/clone
cd /tmp/clone
echo two >>file
git status --short
git log --format=%s
ssh-keygen -q -t ed25519 -N '' -f /tmp/key && cut -c-11 /tmp/key.pub
