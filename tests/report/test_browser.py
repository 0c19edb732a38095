import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.report.runs import build_report, classes, invented

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--allow-file-access-from-files", "--dump-dom"),
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
NAMES = ["<b>", "a_b & 50%", "=1+1", "<script>document.body.remove()</script>", "w" * 90]

# Opens the report at a phone's and a desktop's width, and leaves what it measured in its own page.
PROBE = """<!doctype html><meta charset="utf-8">
<iframe src="alone.html" width="360"></iframe><iframe src="alone.html" width="1280"></iframe><output></output>
<script>
onload = () => document.querySelector("output").textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => {
    page.querySelectorAll("details").forEach(details => details.open = true);
    return {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      images: [...page.images].map(image => image.naturalWidth),
      outside: page.querySelectorAll("[src]:not([src^='data:']), link:not([href^='data:'])").length,
      injected: page.querySelectorAll("b, script").length,
      opening: page.querySelector("section").innerText,
      text: page.body.innerText,
    };
  }));
</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.slow
def test_the_page_stands_alone_fits_the_screen_and_shows_names_as_text(tmp_path):
    datasets = [classes(name, NAMES, target=NAMES[3]) for name in NAMES[1::3]]
    results = invented({name: 0.1 if name == "<b>" else 0.4 for name in NAMES}, *datasets, focus="<b>")
    build_report(results).write(tmp_path / "run")
    shutil.copy(tmp_path / "run" / "report.html", tmp_path / "alone.html")
    (tmp_path / "probe.html").write_text(PROBE)
    command = [
        CHROMIUM,
        *FLAGS,
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "probe.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    phone, desktop = json.loads(html.unescape(re.search(r"<output>(.*?)</output>", dom, re.DOTALL)[1]))
    for page in (phone, desktop):
        assert (page["overflow"], page["outside"], page["injected"]) == (0, 0, 0)
        assert len(page["images"]) == 5 and all(page["images"])
        assert page["opening"].startswith("<b> scores better than 4 of 4 rivals")
        assert all(name in page["text"] for name in NAMES)
