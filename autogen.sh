#!/bin/sh
# Makes ./configure in a fresh checkout.
set -eu
cd "$(dirname "$0")"
autoreconf --install
