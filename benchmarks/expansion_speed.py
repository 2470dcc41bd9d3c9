"""The ranker beside one batched beam-2 pass of t5-small, on the same texts; one snippet; and memory on a large file.

The texts are the shipped notes of US shorthand. With a number, it expands a file of that many MB instead.
"""

import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time

from clinnlp.threads import wait_passively

T5_SNIPPETS = 128
T5_BATCH = 32


def ranker_speed(texts: list[str], precision: str = "") -> dict[str, float]:
    """Each text is seen once, by a newly loaded model with empty caches."""
    from expansion.dictionary.files import builtin
    from expansion.expander import Expander
    from expansion.ranker.engine import SHIPPED, Ranker
    from expansion.ranker.storage import load_model

    expander = Expander(builtin(), "dictionary")
    expander.engine = Ranker(load_model(SHIPPED), precision=precision)
    expander.expand("Pt is warm")
    singles, rest = texts[-200:], texts[:-200]
    start = time.perf_counter()
    list(expander.expand_all({"text": text} for text in rest))
    rate = len(rest) / (time.perf_counter() - start)
    times = []
    for text in singles:
        start = time.perf_counter()
        expander.expand(text)
        times.append(1000 * (time.perf_counter() - start))
    return {"per_second": rate, "one_median_ms": statistics.median(times), "one_worst_ms": max(times)}


def t5_speed(texts: list[str]) -> float:
    """The untuned model is made to write as many tokens as it reads, which is the least that an expansion takes."""
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    from clinnlp.device import best_device

    device = best_device()[0]
    tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
    model = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small").to(device).eval()
    texts = sorted(texts[:T5_SNIPPETS], key=len)
    start = time.perf_counter()
    for first in range(0, len(texts), T5_BATCH):
        batch = texts[first : first + T5_BATCH]
        inputs = tokenizer([f"expand abbreviations: {text}" for text in batch], padding=True, return_tensors="pt")
        length = max(map(len, tokenizer(batch)["input_ids"]))
        with torch.inference_mode():
            model.generate(**inputs.to(device), num_beams=2, min_new_tokens=length, max_new_tokens=length)
    return len(texts) / (time.perf_counter() - start)


def large_file(texts: list[str], megabytes: int) -> dict[str, float]:
    chance = random.Random(0)
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl", encoding="utf-8") as file:
        count = 0
        while file.tell() < megabytes * 1e6:
            count += 1
            text = f"{chance.choice(texts)} Ref {count}, 37 °C"
            file.write(json.dumps({"id": count, "text": text}, ensure_ascii=False) + "\n")
        file.flush()
        start = time.perf_counter()
        command = [sys.executable, "-m", "clinnlp", "expand", file.name, "--json"]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    return {"snippets": count, "seconds": time.perf_counter() - start, "peak_mb": peak}


def shorthand() -> list[str]:
    from clinnlp.reading.text import File
    from expansion.dictionary.examples import read_labelled
    from expansion.dictionary.files import DATA

    notes = (note for path in sorted(DATA.glob("notes/us_*.txt")) for note in read_labelled(File.at(path)))
    texts = list(dict.fromkeys(note.text for note in notes))
    random.Random(0).shuffle(texts)
    return texts


def main() -> None:
    wait_passively()
    texts = shorthand()
    if len(sys.argv) > 1:
        print(large_file(texts, int(sys.argv[1])))
        return
    print(f"{len(texts):,} distinct snippets, of {statistics.mean(map(len, texts)):.0f} characters on average")
    speeds = {precision or "default": ranker_speed(texts, precision) for precision in ("", "int8", "float32")}
    baseline = t5_speed(texts)
    print(f"t5-small: {baseline:.1f} a second")
    for name, speed in speeds.items():
        print(name, {key: round(value, 1) for key, value in speed.items()}, f"{speed['per_second'] / baseline:.1f}x")


if __name__ == "__main__":
    main()
