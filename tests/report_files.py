"""Reads a report without a browser."""

import base64
import html
import json
import re
import zlib


def timeline_of(report):
    entry = r'class="happening" data-time="(.*?)".*?class="what">(.*?)</span>'
    found = re.findall(entry, report.read_text("utf-8"))
    return [(round(float(time), 6), html.unescape(text)) for time, text in found]


def run_data(report):
    [packed] = re.findall(r'class="run-data">(.*?)<', report.read_text("utf-8"))
    return json.loads(zlib.decompress(base64.b64decode(packed)))
