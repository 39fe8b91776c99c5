"""Loading a model for inference. On the CPU this imports neither torch nor transformers."""

import json
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from narravid.digests import digest
from narravid.errors import InputError, ModelError, NarravidError
from narravid.models.cache import cached_folder
from narravid.models.checkpoints import Checkpoint
from narravid.models.hardware import Hardware, has_exact_int8
from narravid.workers import Worker, available_cores, thread_count, waiting
from narravid.workers.signals import Waiting, send

log = logging.getLogger(__name__)

Network = Callable[..., NDArray[np.float32]]
# Gives several outputs, and leaves them on its device, to be given to the next step.
Step = Callable[..., Sequence[Any]]

SENTENCEPIECE = "tokenizer.model"

# Raise a role's number from 1 when `conversion` writes something else for it, so that an old cache
# is not taken for new.
_CACHE_LAYOUTS = {"recogniser": 2, "encoder": 3}

# In bf16, all that a decoder holds would be converted at each step. OpenVINO's fused attention
# gives wrong values when one token looks at a text that grows.
_ONE_TOKEN = {
    "INFERENCE_PRECISION_HINT": "f32",
    "SNIPPETS_MODE": "DISABLE",
    # Every step has new shapes, and the kernels of 5,000 of them would be kept.
    "CPU_RUNTIME_CACHE_CAPACITY": 64,
}


@dataclass(frozen=True, slots=True)
class PreparedModel:
    """A checkpoint with what `conversion` made of it: facts, a tokenizer and fast networks."""

    checkpoint: Checkpoint
    hardware: Hardware
    folder: Path

    def facts(self) -> Any:
        return _facts_in(self.folder)

    def tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A subtitle that says "</s>" is text, not the end of the input.
        tokenizer.encode_special_tokens = True
        return tokenizer

    def network(self, part: str, *, side_by_side: bool = False) -> Network:
        """One of `parts.PARTS`, as a function from arrays to an array.

        `side_by_side` gives each thread a share of the batch, which is quicker than sharing each
        operation unless the batch is small.
        """
        if self.hardware.precision == "int8":
            return _compile(self.folder / f"{part}.xml", thread_count() if side_by_side else 1)
        from narravid.models.parts import torch_network

        return torch_network(part, self.checkpoint.folder(), self.hardware)

    def step(self, part: str, *, one_token: bool = False) -> Step:
        """A part with several outputs. `one_token` says that it is a decoder."""
        if self.hardware.precision == "int8":
            return _compile_step(self.folder / f"{part}.xml", _ONE_TOKEN if one_token else {})
        from narravid.models.parts import torch_step

        return torch_step(part, self.checkpoint.folder(), self.hardware)


def on_host(output: Any) -> NDArray[np.float32]:
    return output if isinstance(output, np.ndarray) else output.float().cpu().numpy()


@contextmanager
def loading(
    checkpoint: Checkpoint, role: str, hardware: Hardware, variant: str = ""
) -> Iterator[PreparedModel]:
    """Prepare a model for a role, and blame any failure in the block on the model.

    `variant` names whatever else, besides the checkpoint, goes into the conversion.
    """

    def convert(target: Path) -> None:
        source = checkpoint.folder()
        if hardware.precision != "int8":  # only descriptions, by libraries that load here anyway
            _convert(role, source, target, hardware)
            return
        # Each step has a process of its own, which gives back the gigabytes that it takes.
        send(Waiting(f"Converting {checkpoint.name}"))
        with Worker(available_cores()) as worker:
            parts = worker.call(partial(_convert, role, source, target, hardware))
        for part in parts:
            with Worker(available_cores()) as worker:
                worker.call(partial(_convert_network, part, source, target))
        size = sum(path.stat().st_size for path in target.rglob("*")) / 1e6
        log.info(
            "Converted %s (%s MB), once, into %s", checkpoint.name, f"{size:,.0f}", target.parent
        )

    flavour = has_exact_int8() if hardware.precision == "int8" else None
    key = f"{role}-{digest(checkpoint.revision, variant, flavour, _CACHE_LAYOUTS.get(role, 1))}"
    with waiting(f"Loading {checkpoint.name}"):
        try:
            yield PreparedModel(checkpoint, hardware, cached_folder("models", key, convert))
        except Exception as error:
            if isinstance(error, NarravidError) and not isinstance(error, InputError):
                raise
            reason = error.problem.message if isinstance(error, InputError) else str(error)
            first_line = reason.removeprefix("ValueError: ").strip().partition("\n")[0]
            raise ModelError(f"cannot use {checkpoint.name} as {role}: {first_line}") from error


def _facts_in(folder: Path) -> Any:
    return json.loads((folder / "facts.json").read_text(encoding="utf-8"))


def _convert(role: str, source: Path, target: Path, hardware: Hardware) -> tuple[str, ...]:
    from narravid.models.conversion import convert

    return convert(role, source, target, int8=hardware.precision == "int8")


def _convert_network(part: str, source: Path, target: Path) -> None:
    from narravid.models.conversion import to_openvino

    to_openvino(part, source, _facts_in(target), target / f"{part}.xml")


def _compiled(path: Path, settings: dict[str, Any]) -> Any:
    import openvino

    common = {
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": "128",
        "INFERENCE_NUM_THREADS": thread_count(),
        "ENABLE_CPU_PINNING": False,  # or every worker would pin itself to the same cores
    }
    return openvino.Core().compile_model(path, "CPU", common | settings)


def _compile_step(path: Path, settings: dict[str, Any]) -> Step:
    compiled = _compiled(path, settings)

    def run(*inputs: NDArray[Any]) -> Any:
        # With a request for each call, no output needs copying to outlive the next.
        request = compiled.create_infer_request()
        return request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()

    return run


def _compile(path: Path, streams: int) -> Network:
    compiled = _compiled(path, {"NUM_STREAMS": streams})
    requests = [compiled.create_infer_request() for _ in range(streams)]
    one_at_a_time = threading.Lock()

    def run(*inputs: NDArray[Any]) -> Any:
        busy = requests[: len(inputs[0])]
        shares = [np.array_split(array, len(busy)) for array in inputs]
        with one_at_a_time:
            for request, *share in zip(busy, *shares, strict=True):
                request.start_async(share)
            for request in busy:
                request.wait()
            return np.concatenate([request.get_output_tensor(0).data for request in busy])

    return run
