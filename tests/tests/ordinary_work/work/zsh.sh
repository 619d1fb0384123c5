#!/bin/sh
"$LIBRARIES/zsh/bin/zsh" -c 'cat <<END
here-document
END'
