"""Finding, fetching and loading the embedded model."""

import logging
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from tabsense.errors import LanguageModelError
from tabsense.extras import require

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

# Top-level files only, and never pickled weights, which can run code when they load.
_WANTED = ("*.safetensors", "*.json", "*.txt", "*.model", "*.jinja")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loaded:
    network: Any
    tokenizer: Any


def identity(name: str) -> list[Any]:
    """What cached answers depend on: the name, and for a folder also its files' sizes and times."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return [name]
    stats = ((file.name, file.stat()) for file in sorted(folder.iterdir()) if file.is_file())
    return [str(folder.resolve()), [(file, stat.st_size, stat.st_mtime_ns) for file, stat in stats]]


@lru_cache(maxsize=1)
def load(name: str, n_layers: int | None = None) -> Loaded:
    """A causal model by hub name or folder, on the best device. The last one stays in memory.

    With ``n_layers``, the later layers are never read from disk.
    """
    require("local", "The embedded language model", "torch", "transformers")
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from transformers.utils import logging as transformers_logging

    folder = locate(name)
    device, dtype = fastest_device()
    log.info("Loading %s on %s", name, device)
    # Reading uses each weight for a thousand tokens at once, so widening it each time costs little.
    stays_narrow = n_layers is not None and dtype.itemsize == 4
    shortened = {} if n_layers is None else {"num_hidden_layers": n_layers}
    bars_were_on = transformers_logging.is_progress_bar_enabled()
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.disable_progress_bar()
    transformers_logging.set_verbosity_error()  # it would list every weight of the unread layers
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        network, loading = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype="auto" if stays_narrow else dtype,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            **shortened,
        )
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise LanguageModelError(f"{name} is not a causal language model that can load: {reason}") from error
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars_were_on:
            transformers_logging.enable_progress_bar()
    if loading["missing_keys"]:  # transformers would fill them with random numbers
        raise LanguageModelError(f"{name} is not a whole causal language model: some weights are missing.")
    if stays_narrow:
        _widen_on_use(network.base_model)
    return Loaded(network.to(device).eval(), tokenizer)


def _widen_on_use(layers: Any) -> None:
    """Compute in float32, but leave the large matrices as they lie on disk, at a third of the memory."""
    import torch
    from torch.nn.utils.parametrize import register_parametrization

    class Widened(torch.nn.Module):
        def forward(self, weight: Any) -> Any:
            return weight.float()

    for module in list(layers.modules()):
        if isinstance(module, torch.nn.Linear) and module.bias is None:
            register_parametrization(module, "weight", Widened(), unsafe=True)
        elif not list(module.children()):
            module.float()


def fastest_device() -> tuple[str, Any]:
    """The device to run on, and a number type that it has instructions for."""
    import torch

    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "cuda", torch.bfloat16 if native else torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.float16
    # Emulated bfloat16 is several times slower than float32.
    features = torch.cpu.get_capabilities()
    native = any(features.get(flag) for flag in ("avx512_bf16", "amx_bf16", "bf16"))
    return "cpu", torch.bfloat16 if native else torch.float32


def locate(name: str) -> Path:
    """The model's folder, downloaded if this is its first use. Once it is there, nothing is contacted."""
    from huggingface_hub import (
        HfApi,
        get_hf_file_metadata,
        hf_hub_url,
        snapshot_download,
        try_to_load_from_cache,
    )

    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    if name.startswith((".", "~")) or Path(name).is_absolute():
        raise LanguageModelError(f"There is no model folder {name}.")
    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Path(config).parent
        listing = (file.rfilename for file in HfApi().model_info(name).siblings or [])
        files = [file for file in listing if "/" not in file and any(fnmatch(file, kind) for kind in _WANTED)]
        size = sum(get_hf_file_metadata(hf_hub_url(name, file)).size or 0 for file in files)
        log.warning("Downloading %s (%.1f GB). This happens once.", name, size / 1e9)
        return Path(snapshot_download(name, allow_patterns=files))
    except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
        reason = (str(error).splitlines() or [type(error).__name__])[0]
        raise LanguageModelError(
            f"Cannot fetch the model {name} ({reason}). Check the name and the network, "
            "or use local:FOLDER, replies:FILE or none."
        ) from error


def _is_complete(folder: Path) -> bool:
    """Whether a download finished: an interrupted one leaves some of the files."""
    index = folder / "model.safetensors.index.json"
    shards = msgspec.json.decode(index.read_bytes())["weight_map"].values() if index.exists() else None
    needed = {*(shards or ["model.safetensors"]), "tokenizer_config.json"}
    has_vocabulary = any((folder / file).exists() for file in ("tokenizer.json", "tokenizer.model"))
    return has_vocabulary and all((folder / file).exists() for file in needed)
