PYTHON ?= python3
VIDEOS ?= demo/videos
QUERY ?= a sunflower
DATA = $${NARRAVID_TEST_DATA:?name the folder of test data}
BIN := .venv/bin
INSTALLED := .venv/.installed

# The user's own videos get a corpus apart from the samples'.
CORPUS ?= $(if $(filter demo/videos,$(VIDEOS)),demo/corpus,corpus)

.PHONY: demo test lint bench bench-build bench-subsets bench-training

demo: $(INSTALLED)
	$(BIN)/narravid build "$(VIDEOS)" -o "$(CORPUS)" || [ $$? -eq 3 ]
	$(BIN)/narravid search "$(CORPUS)" "$(QUERY)" -k 3
	$(BIN)/python demo/show_triplets.py "$(CORPUS)"

test: $(INSTALLED)
	$(BIN)/pytest -n 2

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

bench: bench-build bench-subsets bench-training

bench-build: $(INSTALLED)
	$(BIN)/python benchmarks/build_speed.py "$(DATA)"
	$(BIN)/python benchmarks/feature_recall.py "$(DATA)/msrvtt"

bench-subsets: $(INSTALLED)
	$(BIN)/python benchmarks/subset_speed.py "$(DATA)"

bench-training: $(INSTALLED)
	$(BIN)/python benchmarks/embedding_speed.py
	$(BIN)/python benchmarks/vqa_speed.py "$(DATA)"

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
