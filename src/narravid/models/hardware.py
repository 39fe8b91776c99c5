"""Choosing a device and a precision from what the machine supports."""

import ctypes
import platform
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from narravid.errors import UsageError
from narravid.settings import Device, Precision
from narravid.workers import available_cores

# It takes many cores that decode to keep one GPU busy.
_MAX_WORKERS = {"cpu": 8, "cuda": 16, "mps": 2}
# Of the card's memory, and again of the machine's, with the default models.
_CUDA_WORKER_BYTES = 4 * 2**30


@dataclass(frozen=True, slots=True)
class Hardware:
    """Where models run. int8 means OpenVINO and CTranslate2 on the CPU, and all else PyTorch."""

    device: Device = "cpu"
    precision: Precision = "int8"


@cache
def choose_hardware(device: Device = "auto", precision: Precision = "auto") -> Hardware:
    """Settle each "auto". A CPU gets int8, which needs no bf16 instructions to be fast."""
    if device == "auto":
        device = "cpu" if precision == "int8" else _accelerator() or "cpu"
    elif device != "cpu" and device != _accelerator():
        raise UsageError(f"device {device} is not available to PyTorch on this machine")
    if precision == "int8" and device != "cpu":
        raise UsageError(f"precision int8 runs on the CPU only, not on {device}")
    return Hardware(device, _best_precision(device) if precision == "auto" else precision)


def default_workers(hardware: Hardware, cores: int = 0, gpus: int = 1) -> int:
    """How many processes to run models in. Each holds a copy, so further cores become threads."""
    most = _MAX_WORKERS[hardware.device]
    if hardware.device == "cuda":
        import psutil
        import torch

        on_card = torch.cuda.get_device_properties().total_memory
        room = min(gpus * on_card, psutil.virtual_memory().total)
        most = min(gpus * most, room // _CUDA_WORKER_BYTES)
    return max(1, min(cores or available_cores(), most))


def has_exact_int8() -> bool:
    """Whether the CPU has VNNI. Without it, products of full-range bytes saturate."""
    return "_vnni" in _cpu_facts()


def has_fast_bf16() -> bool:
    """Whether the CPU multiplies in bf16. Without that, PyTorch's bf16 is slower than its fp32."""
    return any(flag in _cpu_facts() for flag in ("avx512_bf16", "amx_bf16"))


@cache
def _cpu_facts() -> str:
    facts = Path("/proc/cpuinfo")
    return facts.read_text() if facts.exists() else ""


def _accelerator() -> Device | None:
    # Importing torch takes seconds, so it is asked only where there may be something to find.
    is_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    if not (is_apple_silicon or _has_library("libcuda.so.1") or _has_library("nvcuda.dll")):
        return None
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else None


def _best_precision(device: Device) -> Precision:
    if device == "cpu":
        return "int8"
    import torch

    has_bf16 = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bf16" if has_bf16 else "fp16"


def _has_library(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True
