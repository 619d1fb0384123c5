#!/bin/sh
set -eu
mkdir /tmp/tool /tmp/project
cd /tmp/tool
echo '{"name": "tool", "version": "1.0.0", "bin": "tool.js"}' >package.json
printf '#!/usr/bin/env node\nconsole.log("the tool ran")\n' >tool.js
npm pack --silent --pack-destination /tmp
cd /tmp/project
echo '{"scripts": {"start": "tool"}}' >package.json
npm install --silent --offline --no-audit /tmp/tool-1.0.0.tgz
npm start --silent
