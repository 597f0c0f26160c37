#!/bin/sh
set -eu
sum=$("$1" -v error -f lavfi -i testsrc=duration=1 -c:v mpeg4 -threads 1 -f md5 -)
echo "result=$sum"
