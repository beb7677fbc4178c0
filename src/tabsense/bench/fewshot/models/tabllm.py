"""TabLLM (Hegselmann et al. 2023): a T5 model, tuned on rows in words by the T-Few recipe."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import pandas as pd
import torch
from numpy.typing import NDArray
from peft import IA3Config, get_peft_model
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.optimization import Adafactor, get_linear_schedule_with_warmup
from transformers.utils import logging as transformers_logging

from tabsense.bench.data import Task
from tabsense.bench.fewshot.models.sentences import describe_rows, question_of
from tabsense.bench.fold import Rows, Training
from tabsense.bench.models.training import start_torch
from tabsense.bench.spec import Context, NotRunError, Predict, Settings
from tabsense.errors import LanguageModelError
from tabsense.llm.embedded.device import has_fast_bfloat16
from tabsense.llm.embedded.weights import locate

_WARM_UP_SHARE = 0.06
_UNLIKELIHOOD_FLOOR = 0.01
_PREDICTION_BATCH = 16


@dataclass(frozen=True)
class _Backbone:
    """A frozen model with (IA)³ scales. It is loaded once, and each fit has its own values of the scales."""

    network: Any
    tokenizer: Any

    @property
    def scales(self) -> list[Tensor]:
        return [parameter for parameter in self.network.parameters() if parameter.requires_grad]

    @torch.no_grad()
    def set_scales(self, values: Sequence[Tensor]) -> None:
        for scale, value in zip(self.scales, values, strict=True):
            scale.copy_(value)

    def tokens(self, texts: Sequence[str]) -> Any:
        return self.tokenizer(list(texts), padding=True, return_tensors="pt").to(self.network.device)

    def token_log_probabilities(self, prompts: Sequence[str], answers: Any) -> Tensor:
        """Shaped (prompts, answers, tokens). Each prompt is encoded once for all its answers."""
        asked, n_answers = self.tokens(prompts), len(answers.input_ids)
        states = self.network.get_encoder()(**asked).last_hidden_state
        labels = answers.input_ids.repeat(len(prompts), 1)
        logits = self.network(
            encoder_outputs=(states.repeat_interleave(n_answers, dim=0),),
            attention_mask=asked.attention_mask.repeat_interleave(n_answers, dim=0),
            decoder_input_ids=self.network.prepare_decoder_input_ids_from_labels(labels=labels),
            use_cache=False,
        ).logits
        chosen = logits.float().log_softmax(dim=2).gather(2, labels[..., None])
        return chosen.view(len(prompts), n_answers, -1)


def fit(training: Training, settings: Settings, context: Context) -> Predict:
    start_torch(context)
    task, backbone = training.task, _load(settings["backbone"], context.device)
    answers = backbone.tokens([_capitalised(label) for label in task.classes])
    if len(answers.input_ids.unique(dim=0)) < len(task.classes):
        raise NotRunError(f"{settings['backbone']} cannot tell the names of the classes apart.")

    def prompts_of(rows: Rows) -> list[str]:
        prompts = paper_prompts(rows.frame, task)
        if max(map(len, backbone.tokenizer(prompts, verbose=False).input_ids)) > settings["most_tokens"]:
            raise NotRunError(f"A row takes more than {settings['most_tokens']:,} tokens.")
        return prompts

    backbone.set_scales([torch.ones_like(scale) for scale in backbone.scales])
    y = torch.as_tensor(training.y, device=context.device)
    _tune(backbone, prompts_of(training.rows), y, answers, settings, context)
    tuned = [scale.detach().clone() for scale in backbone.scales]

    @torch.no_grad()
    def predict(rows: Rows) -> NDArray:
        backbone.set_scales(tuned)
        backbone.network.eval()
        prompts = prompts_of(rows)
        batches = (prompts[at : at + _PREDICTION_BATCH] for at in range(0, len(prompts), _PREDICTION_BATCH))
        each = torch.cat([backbone.token_log_probabilities(batch, answers) for batch in batches])
        return _per_token(each, answers.attention_mask).softmax(dim=1).cpu().numpy()

    return predict


def paper_prompts(frame: pd.DataFrame, task: Task) -> list[str]:
    """The paper's text template: "The age is 41." for each column, the question, then "Yes or no?"."""
    names = {name: f"The {task.descriptions.get(name) or name}" for name in frame.columns}
    question = question_of(task)
    *others, last = sorted(task.classes, key=lambda label: label.casefold() != "yes")
    if not all(re.search(rf"\b{re.escape(label)}\b", question, re.IGNORECASE) for label in task.classes):
        question += " " + _capitalised(f"{', '.join(others)} or {last}?")
    return [f"{row}\n\n{question}\nAnswer:" for row in describe_rows(frame, names)]


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def t_few_loss(log_probabilities: Tensor, is_token: Tensor, y: Tensor) -> Tensor:
    """The sum of the language-model, length-normalised choice and unlikelihood losses.

    ``log_probabilities`` are rows by answers by tokens, and ``is_token`` is 0 for an answer's padding.
    """
    is_right = functional.one_hot(y, len(is_token))[..., None]
    right, wrong = is_right * is_token, (1 - is_right) * is_token
    language = -(log_probabilities * right).sum() / right.sum()
    choice = functional.cross_entropy(_per_token(log_probabilities, is_token), y)
    unlikelihood = -((1 - log_probabilities.exp() + _UNLIKELIHOOD_FLOOR).log() * wrong).sum() / wrong.sum()
    return language + choice + unlikelihood


def _per_token(log_probabilities: Tensor, is_token: Tensor) -> Tensor:
    return (log_probabilities * is_token).sum(dim=2) / is_token.sum(dim=1)


def _tune(
    backbone: _Backbone, prompts: Sequence[str], y: Tensor, answers: Any, settings: Settings, context: Context
) -> None:
    size, epochs = settings["batch_size"], settings["epochs"]
    n_steps = epochs * math.ceil(len(y) / size)
    n_steps = min(n_steps, settings["most_steps"] or n_steps)
    optimiser = Adafactor(backbone.scales, lr=settings["learning_rate"], relative_step=False)
    schedule = get_linear_schedule_with_warmup(optimiser, int(_WARM_UP_SHARE * n_steps), n_steps)
    batches = (rows for _ in range(epochs) for rows in torch.randperm(len(y)).split(size))
    backbone.network.train()
    for step, rows in enumerate(islice(batches, n_steps), start=1):
        each = backbone.token_log_probabilities([prompts[row] for row in rows], answers)
        optimiser.zero_grad()
        t_few_loss(each, answers.attention_mask, y[rows]).backward()
        torch.nn.utils.clip_grad_norm_(backbone.scales, 1.0)
        optimiser.step()
        schedule.step()
        context.measures["n_steps"] = step
        if context.out_of_time():
            break


@lru_cache(maxsize=1)
def _load(name: str, device: str) -> _Backbone:
    transformers_logging.disable_progress_bar()
    transformers_logging.set_verbosity_error()  # it warns of Flan-T5's untied embeddings, which are right
    # T5 overflows in float16.
    dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
    try:
        folder = locate(name)
        tokenizer = AutoTokenizer.from_pretrained(folder)
        network = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=dtype, use_safetensors=True)
        # Scaling the input of `wo` scales the hidden layer, gated or not.
        scaled = IA3Config(target_modules=["k", "v", "wo"], feedforward_modules=["wo"])
        return _Backbone(get_peft_model(network, scaled).get_base_model().to(device), tokenizer)
    except (LanguageModelError, OSError, ValueError) as error:
        raise NotRunError(f"Cannot load {name} as a T5 model: {error}") from error
