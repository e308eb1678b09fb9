"""A program's folder in a few words a file, from which core/tests/core/programs.rs builds a small likeness."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import msgpack

ROCM = ("libamdhip64", "libhsa-runtime64", "libamd_comgr", "libhiprtc", "libroc", "libhip", "libMIOpen", "libapp", "libggml-hip")
# A fault that takes two different bundles needs no more than two.
MOST_ALIKE = 2


def values(tree, kind):
    """The value of each node of this type in a catalogue's tree."""
    if isinstance(tree, dict):
        if tree.get("type") == kind:
            yield tree["value"]
        tree = list(tree.values())
    for child in tree if isinstance(tree, list) else []:
        yield from values(child, kind)


def catalogue(path):
    """By msgpack's own reader."""
    whole = msgpack.unpackb(path.read_bytes(), strict_map_key=False)
    if "solutions" not in whole:
        return None
    top = whole["library"]
    rows = [{"processor": next(values(row["predicate"], "Processor"), None),
             "parts": list(values(row["library"], "Placeholder")) if not whole["solutions"] else []}
            for row in (top["rows"] if top["type"] == "Hardware" else [])]
    return {"source_kernels": sorted({it["sizeMapping"]["sourceKernel"] for it in whole["solutions"]}), "rows": rows}


def code_object(listed):
    return f"{listed['target']}/v{listed['version']}"


def bundles(binary):
    def bundle(listed):
        objects = [entry["payload"] for entry in listed["entries"] if entry["payload"]["kind"] == "code-object"]
        return (listed["compression"] or {"version": 0})["version"], " ".join(map(code_object, objects))

    counts = Counter(map(bundle, binary["bundles"]))
    return [kind for kind, count in counts.items() for _ in range(min(count, MOST_ALIKE))]


def describe(gfxfit, folder):
    inventory = json.loads(subprocess.run([gfxfit, "inspect", "--json", folder], capture_output=True, check=True).stdout)
    # Each library goes by the name that others link.
    names = {link["target"]: link["path"] for link in inventory["links"]}
    files = {}
    for file in inventory["binaries"] + inventory["other_files"]:
        path = Path(names.get(file["path"], file["path"]))
        if file["kind"] == "library" and path.name.startswith(ROCM):
            described = {"needs": [name for name in file["needs"] if name.startswith(ROCM)]}
            described["bundles"] = bundles(file) if "bundles" in file else []
        elif file["kind"] == "bundle":
            described = {"bundles": bundles(file)}
        elif file["kind"] == "code-object":
            described = {"object": code_object(file["code_objects"][0])}
        else:
            described = catalogue(path) if path.suffix == ".dat" else None
        if described:
            files[str(path.relative_to(folder))] = described
    return files
