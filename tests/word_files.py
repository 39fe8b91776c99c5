"""Word vectors and a checkpoint in the layouts that HowTo100M's authors use."""

import numpy as np
import torch

GOOGLE_NEWS = "GoogleNews-vectors-negative300.bin"


def write_word2vec(path, vectors, *, between=b"\n"):
    entries = [f"{word} ".encode() + np.asarray(v, "<f4").tobytes() for word, v in vectors.items()]
    width = len(next(iter(vectors.values())))
    path.write_bytes(f"{len(vectors)} {width}\n".encode() + between.join(entries))
    return path


def write_matching_checkpoint(folder, words):
    """A model for which word `n` means column `n` of the first stream."""
    eye = torch.eye(len(words))
    weights = {
        "text_pooling.fc": eye,
        "GU_text.fc": eye,
        "GU_text.cg.fc": 0 * eye,
        "GU_video.fc": torch.cat([eye, 0 * eye], dim=1),
        "GU_video.cg.fc": 0 * eye,
    }
    state = {f"{layer}.weight": weight for layer, weight in weights.items()}
    state |= {f"{layer}.bias": torch.zeros(len(words)) for layer in weights}
    torch.save(state, folder / "howto100m_pt_model.pth")
    write_word2vec(folder / GOOGLE_NEWS, dict(zip(words, eye.numpy(), strict=True)))
    return folder / "howto100m_pt_model.pth"
