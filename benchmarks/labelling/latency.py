"""How soon the labelling page shows the next row, and a model that has learned from the last.

    python benchmarks/labelling/latency.py

Both are timed inside Chromium, from the key's press to the next frame after the change. It needs Linux.
"""

import argparse
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, sync_playwright
from served import mixed_table, serving, text_table

TABLES = {"100,000 rows x 20 columns": (mixed_table, 100_000), "20,000 texts": (text_table, 20_000)}
PAUSES = (0.2, 1.0)  # seconds between the model's update and the next key: a very quick reader

# Starts the two clocks at the next key. Before there is a model, only the first one stops.
WATCH = """([nLabels, hasModel]) => {
  const number = document.getElementById("row-number"), panel = document.getElementById("panel");
  const before = number.textContent;
  let start;
  addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
  const when = (element, isDone) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!isDone()) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - start));
    });
    observer.observe(element, { childList: true, attributes: true });
  });
  window.timings = Promise.all([
    when(number, () => number.textContent !== before),
    hasModel ? when(panel, () => panel.dataset.learned === String(nLabels)) : NaN,
  ]);
}"""


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def measure(browser: Browser, name: str, n_labels: int, folder: Path) -> None:
    make, n_rows = TABLES[name]
    X, truth = make(n_rows)
    X.to_csv(folder / "table.csv", index=False)
    random, started, timings, seen = np.random.default_rng(0), time.monotonic(), [], set()
    with serving(folder / "table.csv", folder / "labels") as (process, address), browser.new_page() as page:
        server, start_up = psutil.Process(process.pid), time.monotonic() - started
        page.goto(f"{address}#label")
        page.wait_for_selector("#cells dd")
        cpu_at_start = cpu_seconds(server)
        for count in range(1, n_labels + 1):
            time.sleep(random.uniform(*PAUSES))
            label = truth[int(re.sub(r"\D", "", page.inner_text("#row-number"))) - 1]
            seen.add(label)
            page.evaluate(WATCH, [count, len(seen) == 2])
            cpu_before = cpu_seconds(server)
            page.keyboard.press("1" if label == "yes" else "2")
            timings.append([*page.evaluate("window.timings"), 1000 * (cpu_seconds(server) - cpu_before)])
        cpu = (cpu_seconds(server) - cpu_at_start) / n_labels
        peak = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024
    print(f"{name}, {n_labels} labels, load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    for title, times in zip(
        ("next row", "model learned", "CPU until then"), np.array(timings).T, strict=True
    ):
        median, high, most = np.nanpercentile(times, [50, 95, 100])
        print(f"  {title}: median {median:.0f} ms, 95th percentile {high:.0f} ms, longest {most:.0f} ms")
    print(f"  start-up {start_up:.1f} s ({cpu_at_start:.1f} s of CPU); {1000 * cpu:.0f} ms of CPU a label")
    print(f"  peak memory {peak / 1e6:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--labels", type=int, default=80)
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for name in TABLES:
            with tempfile.TemporaryDirectory() as folder:
                measure(browser, name, arguments.labels, Path(folder))


if __name__ == "__main__":
    main()
