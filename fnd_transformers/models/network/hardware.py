"""The fastest way that this machine offers to do the same arithmetic."""

import ctypes
import mmap
import platform
from functools import cache

import torch
from torch.nn import functional

from fnd_transformers.errors import UserError

# On one thread, torch sends a 1x1 convolution to oneDNN only for a batch of this many.
_IMAGES = 16


def device() -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")


def training_precision(requested: str) -> str:
    """`auto` takes mixed precision wherever the hardware has instructions for it."""
    if requested == "fp16" and not torch.cuda.is_available():
        raise UserError("fp16 needs a GPU. Use --precision auto, bf16 or fp32.")
    if requested != "auto":
        return requested
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32"


@cache
def reuse_freed_memory() -> None:
    """glibc returns each large tensor to the system, and faulting it back in took a third of every step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_max, 0)
        libc.mallopt(trim_threshold, 2**30)


def release_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def page_out(tensor: torch.Tensor) -> None:
    """Let Linux drop a file-backed tensor from memory until it is next read. Its values never change."""
    if platform.libc_ver()[0] == "glibc" and tensor.is_cpu:
        madv_pageout, start = 21, tensor.data_ptr() // mmap.PAGESIZE * mmap.PAGESIZE
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(tensor.nbytes), madv_pageout)


@cache
def _onednn_beats_blas() -> bool:
    # torch sends fp32 matrix products to MKL, which leaves AVX-512 unused on AMD processors.
    cpu = torch.cpu.get_capabilities()
    return torch.backends.mkldnn.is_available() and "AMD" in cpu.get("cpu_name", "") and cpu.get("avx512_f", False)


def linear(rows: torch.Tensor, layer: torch.nn.Linear) -> torch.Tensor:
    """`layer(rows)`, as a 1x1 convolution where that reaches a kernel twice as fast."""
    plain = type(layer) is not torch.nn.Linear or torch.is_autocast_enabled("cpu") or rows.dtype != torch.float32
    if plain or not rows.is_cpu or len(rows) % _IMAGES or not _onednn_beats_blas():
        return layer(rows)
    image = rows.reshape(_IMAGES, -1, 1, rows.shape[1]).permute(0, 3, 1, 2)
    return functional.conv2d(image, layer.weight[:, :, None, None], layer.bias).permute(0, 2, 3, 1).flatten(0, 2)


def dropout(values: torch.Tensor, rate: float, training: bool) -> torch.Tensor:
    """Dropout that cuts four 16-bit draws from each random number: a CPU makes those one at a time."""
    if not training or not rate or not values.is_cpu:
        return functional.dropout(values, rate, training)
    draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
    dropped = draws[: values.numel()].view(values.shape) < round(rate * 2**16) - 2**15
    # The backward pass keeps the mask, and as booleans it is a quarter of the size.
    return values.masked_fill(dropped, 0).mul_(1 / (1 - rate))
