#!/bin/sh
set -eu
/usr/bin/python3 "${0%/*}/tiny_llama.py" >model.gguf
"$1" -m model.gguf -n 16 hello >text
echo "result=$(cksum <text)"
