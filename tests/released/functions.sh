#!/bin/sh
# What the recorded commands may call.

aumos() { aumos-supervisor "$@"; }

# manager INSTANCE SCRIPT [ARGUMENT...]: runs a shell script in the manager's place, and prints its lines of JSON.
manager() {
  instance=$1 script=$2
  shift 2
  aumos run "$instance" -- sh -c "trap '' INT; $script" sh "$@" 2>&1 >/dev/null | grep '^[[{]'
}
