"""The rating loop of clinnlp and Potato, side by side on loopback, each on its default server and settings.

python benchmarks/rating_loop.py PATH/TO/potato
"""

import itertools
import json
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from harness import CRITERIA, Clinnlp, memory_mb, new_session, write_items
from playwright.sync_api import sync_playwright

ITEMS, ROUNDS, BLOCKS, RATERS, ROUNDS_EACH, CLICKS = 10_000, 50, 6, 8, 40, 30


class Potato:
    name = "Potato"

    def __init__(self, program: str, folder: Path, items: Path) -> None:
        folder.mkdir()
        shutil.copy(items, folder / "items.jsonl")
        likert = {"annotation_type": "likert", "min_label": "Poor", "max_label": "Good", "size": 5}
        config = {
            "annotation_task_name": "Bench",
            "task_dir": ".",
            "output_annotation_dir": "out",
            "data_files": ["items.jsonl"],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "user_config": {"allow_all_users": True},
            "assignment_strategy": "random",
            "num_annotators_per_item": 3,
            "max_annotations_per_user": 1000,
            "annotation_schemes": [likert | {"name": name, "description": name} for name in CRITERIA],
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [program, "start", "config.yaml", "--host", "127.0.0.1", "-p", str(port)]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.url, self.numbers = f"http://127.0.0.1:{port}", itertools.count()
        for _ in range(600):
            try:
                new_session().get(self.url)
                return
            except requests.ConnectionError:
                time.sleep(0.2)
        raise SystemExit("Potato did not start.")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def new_rater(self):
        session, account = new_session(), {"email": f"rater{next(self.numbers)}", "pass": "benchmark-only"}
        session.post(self.url + "/register", account)
        session.post(self.url + "/auth", account)

        def shown() -> str:
            tag = re.search(r'<input[^>]*id="instance_id"[^>]*>', session.get(self.url + "/annotate").text)[0]
            return re.search(r'value="(.+?)"', tag)[1]

        current = shown()

        def rate() -> None:
            nonlocal current
            answers = {"annotations": {f"{name}:4": "4" for name in CRITERIA}, "response_time_seconds": 9}
            rest = {"instance_id": current, "cleared_schemas": [], "span_annotations": []}
            rest["client_timestamp"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            session.post(self.url + "/updateinstance", json=answers | rest).raise_for_status()
            onward = {"action": "next_instance", "instance_id": current}
            session.post(self.url + "/annotate", json=onward, headers={"X-Potato-Navigation": "1"}).raise_for_status()
            before, current = current, shown()
            assert current != before

        return session, rate


def timed(work) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def one_rater(tools) -> list[list[float]]:
    """In alternating blocks, so that a change in the machine's load meets both alike."""
    raters, times = [tool.new_rater()[1] for tool in tools], [[] for _ in tools]
    for _ in range(BLOCKS):
        for rate, own in zip(raters, times, strict=True):
            own += [timed(rate) for _ in range(ROUNDS)]
    return times


def ratings_per_second(tool) -> float:
    raters = [tool.new_rater()[1] for _ in range(RATERS)]
    with ThreadPoolExecutor(RATERS) as pool:
        elapsed = timed(lambda: list(pool.map(lambda rate: [rate() for _ in range(ROUNDS_EACH)], raters)))
    return 1000 * RATERS * ROUNDS_EACH / elapsed


def in_chromium(tool) -> tuple[float, float]:
    """Milliseconds from the click until the next item is in a frame, by the page's own clock; and kB of JS and CSS."""
    path, button, item = {
        "clinnlp": (Clinnlp.study + "rate/", "#submit", "document.querySelector('#task')?.getAttribute('hx-post')"),
        "Potato": ("/annotate", "#next-btn", "document.querySelector('#instance_id')?.value"),
    }[tool.name]
    session, times = tool.new_rater()[0], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.context.add_cookies([{"name": c.name, "value": c.value, "url": tool.url} for c in session.cookies])
        page.goto(tool.url + path)
        files = page.evaluate("performance.getEntriesByType('resource').map(f => [f.name, f.decodedBodySize])")
        for _ in range(CLICKS):
            page.wait_for_timeout(300)
            page.evaluate("document.querySelectorAll('input[type=radio][value=\"4\"]').forEach(r => r.click())")
            page.wait_for_timeout(800)  # both tools save in the background first
            before = page.evaluate(item)
            clicked = page.evaluate(
                f"() => {{ const now = Date.now(); document.querySelector('{button}').click(); return now }}"
            )
            shown = page.wait_for_function(f"before => {item} && {item} !== before && Date.now()", arg=before)
            times.append(shown.json_value() - clicked)
        browser.close()
    return statistics.median(times), sum(size for name, size in files if re.search(r"\.(js|css)(\?|$)", name)) / 1000


def main(potato: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, tools = Path(name), []
        write_items(folder / "items.jsonl", ITEMS)
        try:
            tools.append(ours := Clinnlp(folder / "clinnlp"))
            ours.wait(ours.queue_items(folder / "items.jsonl"))
            ours.open_study()
            tools.append(Potato(potato, folder / "potato", folder / "items.jsonl"))
            times = one_rater(tools)
            rows = {
                "Submit and next, median (ms)": list(map(statistics.median, times)),
                "Submit and next, p95 (ms)": [statistics.quantiles(own, n=20)[-1] for own in times],
                f"Ratings per second, {RATERS} raters": list(map(ratings_per_second, tools)),
            }
            clicks, weights = zip(*map(in_chromium, tools), strict=True)
            rows |= {"Click to next item in Chromium (ms)": clicks, "JS and CSS (kB)": weights}
            rows["Web process afterwards (MB)"] = [memory_mb(tool.process.pid) for tool in tools]
        finally:
            for tool in tools:
                tool.stop()
    print("| | clinnlp | Potato | Ratio |\n|---|---|---|---|")
    for label, (mine, theirs) in rows.items():
        print(
            f"| {label} | {mine:.1f} | {theirs:.1f} | {mine / theirs if 'per second' in label else theirs / mine:.1f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
