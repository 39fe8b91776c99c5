"""Stand-ins for what the generators talk to: a tiny T5, a mock server and a real one."""

import io
import json
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import urllib3


def write_t5(folder, lessons):
    """A T5 that knows its lessons by heart, in the files that Just Ask's checkpoints have."""
    import sentencepiece
    import torch
    import transformers

    folder.mkdir()
    texts = [t.replace("<hl>", "").replace("<sep>", "") for pair in lessons.items() for t in pair]
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts * 2),
        model_writer=pieces,
        vocab_size=100,
        hard_vocab_limit=False,
        minloglevel=2,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
    )
    spm = sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue())
    first_added = len(spm) + 100  # after T5's sentinels
    added = {"<sep>": first_added, "<hl>": first_added + 1}
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    (folder / "added_tokens.json").write_text(json.dumps(added))

    def batch(texts, padding):
        # By sentencepiece alone, so that the lessons owe nothing to the code under test.
        rows = (
            [id for w in text.split() for id in ([added[w]] if w in added else spm.encode(w))] + [1]
            for text in texts
        )
        return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, padding)

    torch.manual_seed(0)
    torch.set_num_threads(1)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=first_added + 2, dropout_rate=0, decoder_start_token_id=0, **sizes
    )
    model = transformers.T5ForConditionalGeneration(config)
    inputs, labels = batch(lessons, 0), batch(lessons.values(), -100)
    optimiser = torch.optim.Adam(model.parameters(), lr=5e-3)
    for _ in range(300):
        optimiser.zero_grad()
        model(inputs, attention_mask=inputs > 0, labels=labels).loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    return folder


def completion(text, finish_reason="stop"):
    return {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}


class MockServer(ThreadingHTTPServer):
    """Gives the `replies` in turn, and the last for ever. Each is (status, body[, headers])."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = [(200, completion("What is used here?"))]
        self.requests = []
        self.before_reply = lambda: None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        self.server.before_reply()
        replies = self.server.replies
        status, reply, *headers = replies.pop(0) if len(replies) > 1 else replies[0]
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def mock_server():
    with MockServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def llama_server(model, key):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "--model", model, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--api-key", key, "--threads", "1", "--ctx-size", "1024", "--parallel", "1"]
    with subprocess.Popen(command) as process:
        try:
            patience = urllib3.Retry(120, status_forcelist=[503], backoff_factor=1, backoff_max=0.5)
            urllib3.request("GET", f"http://127.0.0.1:{port}/health", retries=patience)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def write_gguf(name, path):
    """Convert a SmolLM2 checkpoint, since conda-forge's llama.cpp comes without its converter."""
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = json.loads((folder / "vocab.json").read_text(encoding="utf-8"))
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t.startswith("<|") else kinds.NORMAL for t in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for key, weight in load_file(folder / "model.safetensors").items():
        if count := heads.get(key.split(".")[-2]):
            # llama.cpp rotates neighbouring channels, where transformers pairs a head's halves.
            weight = weight.unflatten(0, (count, 2, -1)).transpose(1, 2).reshape(weight.shape)
        weight = weight.half() if weight.ndim > 1 else weight.float()
        writer.add_tensor(names.get_name(key, try_suffixes=[".weight"]), weight.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
