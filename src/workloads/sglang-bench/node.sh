# shellcheck shell=bash disable=SC2034,SC2154
# --- SGLang's client ---

# The client sends random tokens as text, which the engine reads as a different number of tokens.
# Its `--tokenize-prompt` works with neither Dynamo, a chat template nor a shared prefix.
with_exact_prompts() { # python3 -m MODULE FLAG...
  exec_in_env "$1" -c '
import random, runpy, sys

def exact_dataset(args, tokenizer, *rest, **named):
    decode, special = tokenizer.decode, tokenizer.num_special_tokens_to_add()

    def exact_text(wanted):
        ids = wanted
        for attempt in range(20):
            text = decode(ids)
            ids = tokenizer.encode(text, add_special_tokens=False)
            if len(ids) == len(wanted):
                break
            # A cut inside a character grows back, so each attempt cuts earlier.
            ids = ids[: max(0, len(wanted) - attempt)]
            ids += random.choices(range(tokenizer.vocab_size), k=len(wanted) - len(ids))
        return text

    if args.dataset_name in ("random-ids", "generated-shared-prefix"):
        tokenizer.decode = exact_text
    rows = get_dataset(args, tokenizer, *rest, **named)
    vars(tokenizer).pop("decode", None)
    for row in rows:
        if args.dataset_name == "random-ids" and isinstance(row.prompt, str):
            row.prompt_len += special
        elif args.dataset_name == "generated-shared-prefix" and isinstance(row.prompt, str):
            # It puts a blank line after the prefix, and counts it in neither part.
            most = args.gsp_system_prompt_len + args.gsp_question_len
            if row.prompt_len > most:
                ids = tokenizer.encode(row.prompt, add_special_tokens=False)
                row.prompt, row.prompt_len = exact_text(ids[: most - special]), most
    return rows

try:
    from sglang.benchmark import datasets
    get_dataset, datasets.get_dataset = datasets.get_dataset, exact_dataset
except ImportError as error:
    print("warning: prompts may be longer than this client reports:", error)
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)' "${@:3}"
}
