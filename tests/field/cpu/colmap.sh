#!/bin/sh
set -eu
rm -f features.db
mkdir -p images
/usr/bin/python3 -c 'import random, sys
random.seed(0)
sys.stdout.buffer.write(b"P5 128 128 255\n" + random.randbytes(128 * 128))' >images/noise.pgm
"$1" feature_extractor --database_path features.db --image_path images --FeatureExtraction.use_gpu 0 2>log || failed=yes
cat log >&2
[ -z "${failed-}" ]
echo "result=$(grep -o 'Features: .*' log)"
