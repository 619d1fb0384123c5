#!/bin/sh
set -eu
echo '<p id="p"></p><script>p.textContent = "rendered " + 6 * 7</script>' >/tmp/page.html
chromium --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update \
  --host-resolver-rules='MAP * ~NOTFOUND' --screenshot=/tmp/page.png --dump-dom file:///tmp/page.html |
  grep -o 'rendered [0-9]*<'
head -c 4 /tmp/page.png | tail -c 3
