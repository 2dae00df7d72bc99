"""Writes a study to report on, and reads a report without a browser."""

import base64
import html
import json
import re
import shutil
import zlib

import tomli_w


def timeline_of(report):
    entry = r'class="happening" data-time="(.*?)".*?class="what">(.*?)</span>'
    found = re.findall(entry, report.read_text("utf-8"))
    return [(round(float(time), 6), html.unescape(text)) for time, text in found]


def run_data(report):
    [packed] = re.findall(r'class="run-data">(.*?)<', report.read_text("utf-8"))
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def two_areas(configs, folder, names=(), **tables):
    raw = (configs / "kundur" / "case.raw").read_text()
    for number, name in enumerate(names, start=1):
        raw = raw.replace(f"'G{number}    '", f"'{name}'")
    (folder / "case.raw").write_text(raw, encoding="utf-8")
    shutil.copy(configs / "kundur" / "case.dyr", folder)
    grid = {"network": "case.raw", "dynamics": "case.dyr"}
    study = folder / "study.toml"
    study.write_text(tomli_w.dumps({"grid": grid, "solver": {"end": 2.0}} | tables), "utf-8")
    return study
