"""The keys and shapes of the papers' checkpoints, at any width, and weights to fill them."""

import math

import torch

# A block's channels: b0, b1_a, b1_b, b2_a, b2_b, b3_b.
_MIXED = {
    "3b": (64, 96, 128, 16, 32, 32),
    "3c": (128, 128, 192, 32, 96, 64),
    "4b": (192, 96, 208, 16, 48, 64),
    "4c": (160, 112, 224, 24, 64, 64),
    "4d": (128, 128, 256, 24, 64, 64),
    "4e": (112, 144, 288, 32, 64, 64),
    "4f": (256, 160, 320, 32, 128, 128),
    "5b": (256, 160, 320, 32, 128, 128),
    "5c": (384, 192, 384, 48, 128, 128),
}
_NORM_PARTS = ("weight", "bias", "running_mean", "running_var")


def _conv(conv, norm, outputs, inputs, *kernel):
    norms = {f"{norm}.{part}": (outputs,) for part in _NORM_PARTS}
    return {f"{conv}.weight": (outputs, inputs, *kernel), f"{norm}.num_batches_tracked": ()} | norms


def _linear(name, outputs, inputs):
    return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}


def _residual(axes, stem, depths, inner, widening, groups, classes):
    layout, inputs = _conv("conv1", "bn1", stem, 3, *[7] * axes), stem
    for stage, depth in enumerate(depths):
        width = inner << stage
        outputs = widening * width
        for block in (f"layer{stage + 1}.{index}" for index in range(depth)):
            layout |= _conv(f"{block}.conv1", f"{block}.bn1", width, inputs, *[1] * axes)
            layout |= _conv(f"{block}.conv2", f"{block}.bn2", width, width // groups, *[3] * axes)
            layout |= _conv(f"{block}.conv3", f"{block}.bn3", outputs, width, *[1] * axes)
            if block.endswith(".0"):
                names = f"{block}.downsample.0", f"{block}.downsample.1"
                layout |= _conv(*names, outputs, inputs, *[1] * axes)
            inputs = outputs
    return layout | _linear("fc", classes, inputs)


def resnet(shrink=1, depths=(3, 8, 36, 3), groups=1):
    return _residual(2, 64 // shrink, depths, 64 // shrink, 4, groups, 1000)


def resnext(shrink=1):
    return _residual(3, 64 // shrink, (3, 4, 23, 3), 128 // shrink, 2, 32 // shrink, 400)


def s3d(shrink=1, words=66_249, trainer=False):
    def unit(name, outputs, inputs, kernel=(1, 1, 1), number=1):
        return _conv(f"{name}.conv{number}", f"{name}.bn{number}", outputs, inputs, *kernel)

    def separable(name, outputs, inputs):
        return unit(name, outputs, inputs, (1, 3, 3)) | unit(name, outputs, outputs, (3, 1, 1), 2)

    stem, inputs = 64 // shrink, 192 // shrink
    layout = unit("conv1", stem, *((3, (3, 7, 7)) if trainer else (24, (2, 4, 4))))
    layout |= unit("conv_2b", stem, stem) | separable("conv_2c", inputs, stem)
    layout |= _linear("gating.fc", inputs, inputs)
    for name, widths in _MIXED.items():
        b0, b1_a, b1, b2_a, b2, b3 = (width // shrink for width in widths)
        conv = f"mixed_{name}.conv_"
        layout |= unit(f"{conv}b0", b0, inputs) | unit(f"{conv}b3_b", b3, inputs)
        layout |= unit(f"{conv}b1_a", b1_a, inputs) | separable(f"{conv}b1_b", b1, b1_a)
        layout |= unit(f"{conv}b2_a", b2_a, inputs) | separable(f"{conv}b2_b", b2, b2_a)
        for index, width in enumerate((b0, b1, b2, b3)):
            layout |= _linear(f"mixed_{name}.gating_b{index}.fc", width, width)
        inputs = b0 + b1 + b2 + b3
    joint, hidden, word = 512 // shrink, 2048 // shrink, 300 // shrink
    layout |= _linear("fc", joint, inputs) | {"text_module.word_embd.weight": (words + 1, word)}
    layout |= _linear("text_module.fc1", hidden, word)
    return layout | _linear("text_module.fc2", joint, hidden)


def parameter_count(layout):
    return sum(math.prod(s) for key, s in layout.items() if key.endswith((".weight", ".bias")))


def filled(layout):
    """A state whose values follow the formula that `golden/s3d_forward.json` was made with."""
    return {key: _values(key, shape) for key, shape in layout.items()}


def _values(key, shape):
    if not shape:
        return torch.tensor(0)
    index = torch.arange(math.prod(shape))
    spread = (31 * index * index + 17 * index + 101 * sum(key.encode())) % 2003 / 1001 - 1
    if len(shape) == 1:
        return 0.1 * spread + key.endswith((".weight", ".running_var"))
    is_mixed = key.startswith("mixed_") and len(shape) == 5
    # A small last step keeps the sum of fifty residual blocks in bounds.
    gain = 12 if is_mixed else 0.3 if key.endswith("conv3.weight") else 6
    return (spread * math.sqrt(gain / math.prod(shape[1:]))).reshape(shape)
