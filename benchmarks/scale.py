"""Imports, pages, exports and commands on a study of a given size, with two imported ratings per item.

python benchmarks/scale.py 10000
"""

import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from harness import CRITERIA, Clinnlp, memory_mb, write_items


@contextmanager
def measuring(label: str):
    start = time.perf_counter()
    yield
    print(f"| {label} | {time.perf_counter() - start:.2f} s |", flush=True)


def rate_until(rate, finished, label: str) -> None:
    times = []
    while len(times) < 2 or not finished(times):
        start = time.perf_counter()
        rate()
        times.append(1000 * (time.perf_counter() - start))
        time.sleep(0.05)
    print(f"| Submit and next {label}, median / worst | {statistics.median(times):.0f} / {max(times):.0f} ms |")


def main(count: int, folder: Path) -> None:
    write_items(folder / "items.jsonl", count)
    chance = random.Random(1)
    with (folder / "ratings.csv").open("w") as file:
        file.write("item,rater,criterion,score\n")
        for item in range(count):
            raters = chance.sample(range(20), 2)
            file.writelines(f"i{item},r{r},{name},{chance.randint(1, 5)}\n" for r in raters for name in CRITERIA)
    (folder / "first.jsonl").write_text("".join(f'{{"id": "first{n}", "text": "Text"}}\n' for n in range(2000)))

    app = Clinnlp(folder / "home")
    try:
        app.wait(app.queue_import("items", folder / "first.jsonl", id="id", text="text", synthetic="on"))
        app.open_study()
        _, rate = app.new_rater()
        print(f"| {count:,} items, {10 * count:,} answers | |\n|---|---|")
        with measuring("Upload and preview the items"):
            job = app.queue_items(folder / "items.jsonl")
        with measuring("Import the items"):
            rate_until(rate, lambda _: app.is_done(job), "during that import")
        with measuring("Upload and import the ratings"):
            columns = {name: name for name in ("item", "rater", "criterion", "score")}
            app.wait(app.queue_import("ratings", folder / "ratings.csv", layout="long", may_publish="on", **columns))
        rate_until(rate, lambda times: len(times) == 100, "afterwards")

        def get(path: str) -> str:
            (reply := app.admin.get(app.url + app.study + path, allow_redirects=False)).raise_for_status()
            assert reply.status_code == 200
            return reply.text

        with measuring("Dashboard, as the first page after a start"):
            scatter = re.search(r"results/criteria/\d+/\?metric=m0", get("results/"))[0]
        pages = {"Overview": "", "Items": "items/", "Raters": "raters/", "Dashboard": "results/", "Scatter": scatter}
        pages |= {name.title(): f"results/{name}/" for name in ("agreement", "systems", "disagreements", "report")}
        for label, path in (pages | {"Rater quality": "results/raters/"}).items():
            with measuring(f"{label} page"):
                get(path)
        with ThreadPoolExecutor() as pool:
            loading = pool.submit(lambda: [get("results/") for _ in range(3)])
            rate_until(rate, lambda _: loading.done(), "while the dashboard loads")
        with measuring("Results through the API"):
            app.admin.get(f"{app.url}/api/v1{app.study}results/").raise_for_status()
        with measuring("Export"):
            job = app.post(app.admin, app.study + "export/", {"ratings": "real"}).url
            rate_until(rate, lambda _: app.is_done(job), "during the export")

        workers = subprocess.check_output(["pgrep", "-P", str(app.process.pid)]).split()
        now, peak = (memory_mb(app.process.pid, kind) for kind in ("VmRSS", "VmHWM"))
        print(f"| Web process, now / peak | {now:.0f} / {peak:.0f} MB |")
        print(f"| Worker or analysis process, peak | {max(memory_mb(int(pid), 'VmHWM') for pid in workers):.0f} MB |")
        app.stop()
        with measuring("Second start, until ready"):
            app.start()
    finally:
        app.stop()
    for command in (["--help"], ["agreement", "ratings.csv"]):
        with measuring(f"`clinnlp {command[0]}`"):
            subprocess.run(
                [sys.executable, "-m", "clinnlp", *command], cwd=folder, stdout=subprocess.DEVNULL, check=True
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(int(sys.argv[1]), Path(name))
