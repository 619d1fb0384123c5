#!/bin/sh
set -eu
mkdir /tmp/build && cd /tmp/build
printf 'all: a b\n\t@cat a b\na b:\n\t@echo made $@ >$@; echo made\n' >Makefile
make -j2 -O
