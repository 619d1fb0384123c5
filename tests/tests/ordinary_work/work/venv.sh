#!/bin/sh
set -eu
python3 -m venv /tmp/venv
/tmp/venv/bin/pip install --quiet --no-index --find-links "$LIBRARIES/wheels" markupsafe
export PATH="/tmp/venv/bin:$PATH"
# The module is native code, and is loaded from the environment.
env python -c 'import markupsafe._speedups, sys; print(markupsafe.escape("<"), sys.prefix != sys.base_prefix)'
timeout 300 pip freeze
