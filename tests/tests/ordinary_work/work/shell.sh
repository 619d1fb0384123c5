#!/bin/sh
set -eu
for folder in /tmp /var/tmp /dev/shm; do
  mkdir -p "$folder/a/b"
  echo one >"$folder/a/b/x"
  cp -a "$folder/a" "$folder/c"
  mv "$folder/c/b/x" "$folder/c/y"
  ln -s "$folder/c/y" "$folder/link"
  sed -i s/one/two/ "$folder/c/y"
  tar -C "$folder" -czf "$folder/c.tgz" c
  (cd "$folder" && cat a/b/x link && find "$folder/c" | sort && tar -tzf c.tgz | sort)
  rm -r "$folder/a" "$folder/c" "$folder/c.tgz" "$folder/link"
done
mktemp -d -p /tmp | cut -c-9
printf '#!/bin/sh\necho started\n' >/tmp/script
chmod +x /tmp/script
/tmp/script
PATH=/tmp:$PATH timeout 60 script
# shellcheck disable=SC2010 # ls is what is being tried.
ls / | grep -x usr
cd / && ls -l >/dev/null
