#!/usr/bin/env bash
# Prints the Debian packages whose libraries a program loads, as lines for packages.txt.
set -euo pipefail

# dpkg knows some libraries under /lib and others under /usr/lib, so each is sought by a pattern.
ldd "$1" | awk '$2 == "=>" { sub(/^(\/usr)?/, "*", $3); print $3 }' |
  xargs dpkg-query --search | awk -F: '{ print "image  apt  " $1 }' | sort -u
