"""Elicitive inference by a fine-tuned T5 on 200 snippets, beside a loop that calls `generate` for one at a time.

The argument is the model's folder. The texts are the shipped notes of US shorthand.
"""

import sys
import time

from expansion_speed import shorthand

from expansion import open_expander

SNIPPETS = 200


def one_by_one(network):
    """In place of the engine's own search. It gives no probabilities of single tokens, which would cost it time."""
    import torch

    from expansion.t5.beams import WIDTH, Hypothesis, output_limit

    def beams(prompt):
        made = network.generate(
            torch.tensor([prompt], device=network.device),
            num_beams=WIDTH,
            num_return_sequences=WIDTH,
            length_penalty=0,
            max_new_tokens=output_limit(prompt),
            output_scores=True,
            return_dict_in_generate=True,
        )
        pairs = zip(made.sequences_scores.tolist(), made.sequences.tolist(), strict=True)
        return [Hypothesis(score, tuple(tokens[1:])) for score, tokens in pairs]

    return lambda prompts: [beams(prompt) for prompt in prompts]


def timed(results):
    """The seconds, and what each round read, wrote and took."""
    start = time.perf_counter()
    rounds = [[one for passage in result["rounds"] for one in passage] for result in results]
    seconds = time.perf_counter() - start
    return seconds, [[(r["input"], [beam["text"] for beam in r["beams"]], r["taken"]) for r in own] for own in rounds]


def main(folder: str) -> None:
    expander, texts = open_expander(model=folder, inference="elicitive"), shorthand()[:SNIPPETS]
    from expansion.t5.storage import load_model

    engine = expander.engine
    expander.expand("Pt is warm")
    seconds, ours = timed(expander.expand_all(({"text": text} for text in texts), rounds=True))
    print(f"{len(texts)} snippets, {sum(map(len, ours))} rounds, threshold {expander.threshold}: {seconds:.1f} s")
    loaded = load_model(folder, engine.network.dtype).network.to(engine.device).eval()
    for name, network in (("as transformers loads it", loaded), ("with the same matrix kernels", engine.network)):
        engine.search = one_by_one(network)
        slow, theirs = timed(expander.expand(text, rounds=True) for text in texts)
        same = sum(a == b for a, b in zip(ours, theirs, strict=True))
        print(f"generate, {name}: {slow:.1f} s, {slow / seconds:.1f}x; the same in every beam and round: {same}")


if __name__ == "__main__":
    main(*sys.argv[1:])
