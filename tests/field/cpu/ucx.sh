#!/bin/sh
set -eu
"$1" -d >devices
echo "result=$(grep -o 'Transport: self' devices)"
