"""python -m generated PREFIX TEMPLATES SEED...: tries the seeds, and prints one JSON object for each."""

from __future__ import annotations

import compileall
import json
import os
import resource
import sys
from pathlib import Path

from .agreement import PACKAGES, agreement
from .checks import violations
from .inputs import generate
from .layout import laid_out
from .libraries import DRIVER
from .template import Mock, build
from .trial import Trial

SPARE_DRIVER = Path("/srv/spare-driver")


def _features(trial: Trial) -> set[str]:
    """What the seed exercised."""
    features = {trial.layout.kind}
    features.add("failed" if any(outcome.fault for outcome in trial.plain.values()) else "ran")
    if any(trial.plain[thing].fault and not outcome.fault for thing, outcome in trial.under_run.items()):
        features.add("cured")
    layout = trial.layout
    rare = {"tries names": layout.stems_tried, "pairs": layout.pairs, "upgrade": layout.upgrade}
    features |= {name for name, is_there in rare.items() if is_there}
    mapped = set().union(*(outcome.mapped for outcome in trial.plain.values()))
    listed = trial.report["libraries"] if trial.report else []
    return features | {entry["origin"] for entry in listed if os.path.realpath(entry["path"]) in mapped}


def main(prefix: str, pool: str, *seeds: str) -> None:
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    templates = {path.name: path.read_bytes() for path in Path(pool).iterdir()}
    SPARE_DRIVER.mkdir(parents=True)
    (SPARE_DRIVER / DRIVER).write_bytes(
        build(templates["cuInit"], Mock("cuInit", DRIVER, label="cuda/0.0/#0"))
    )
    package = Path(PACKAGES, "cudashim")
    package.mkdir(parents=True)
    for part in (*Path(__file__).parents[3].glob("python/cudashim/*.py"), *Path(prefix).iterdir()):
        (package / part.name).symlink_to(part)
    compileall.compile_dir(package, maxlevels=0, quiet=1)
    for seed in map(int, seeds):
        layout = generate(seed)
        with laid_out(layout, templates):
            trial = Trial(layout, prefix, str(SPARE_DRIVER))
            result = {"seed": seed, "violations": violations(trial), "features": sorted(_features(trial))}
            result["violations"].update(agreement(trial, templates))
        if result["violations"]:
            result["evidence"] = "\n\n".join([str(layout), *trial.shell.transcript.values()])
        print(json.dumps(result), flush=True)


main(*sys.argv[1:])
