"""Eight dialogues by a recipe, beside a plain `generate` loop over the same prompts and token counts.

    python benchmarks/dialogue_speed.py paper|natural [MAX_TURNS]

The loop gets the same precision and matrix kernels, so the ratio is that of shared caches and batching alone.
"""

import json
import sys
import time

from clinnlp.threads import wait_passively

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DIALOGUES = 8


def main(recipe: str, max_turns: int) -> None:
    import torch
    from transformers import AutoModelForCausalLM

    from clinnlp.device import best_device, use_onednn
    from generation.backends.local import LocalModel
    from generation.recipes.base import Brief, Settings
    from generation.recipes.drafts import Draft
    from generation.recipes.writing import write_dialogues
    from generation.references.material import Material
    from generation.scenarios.scenario import builtin

    asked: list[tuple[list[int], int]] = []

    class Watched(LocalModel):
        def collect(self):
            finished = super().collect()
            asked.extend((self.prompt(request), completion.tokens) for request, completion in finished)
            return finished

    backend = Watched(MODEL)
    work = [(Brief(str(n), recipe, n, n), Draft()) for n in range(DIALOGUES)]
    start = time.perf_counter()
    list(write_dialogues(backend, Material(builtin("en")), Settings(max_turns), work))
    ours = time.perf_counter() - start

    device, dtype = best_device()
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype).to(device)
    use_onednn(model)
    start = time.perf_counter()
    for prompt, tokens in asked:
        ids = torch.tensor([prompt], device=device)
        sampling = {"do_sample": True, "temperature": 0.8, "top_p": 0.9}
        model.generate(
            ids, attention_mask=torch.ones_like(ids), min_new_tokens=tokens, max_new_tokens=tokens, **sampling
        )
    loop = time.perf_counter() - start

    counts = {"prompt_tokens": sum(len(prompt) for prompt, _ in asked), "new_tokens": sum(n for _, n in asked)}
    times = {"seconds": round(ours, 1), "loop_seconds": round(loop, 1), "ratio": round(loop / ours, 1)}
    print(json.dumps({"recipe": recipe, "max_turns": max_turns, "requests": len(asked), **counts, **times}))


if __name__ == "__main__":
    wait_passively()
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 12)
