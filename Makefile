# Each target does its own set-up. RECORDS=DIR makes the benchmarks use recorded ground motions.
PYTHON ?= python3
BIN := .venv/bin
BENCH := build/bench
STUBS := .venv/micropython-stubs
RECORDS ?=
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: install demo test lint bench bench-tuning bench-accuracy bench-soak clean

install: .venv/installed

demo: .venv/installed
	$(BIN)/pierwatch demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-dev $(STUBS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/pyright
	$(BIN)/pyright --project firmware

bench: .venv/installed-bench $(BENCH)/model.pwm
	$(BIN)/python -m benchmarks.simulation $(RECORDS)
	$(BIN)/python -m benchmarks.tuning $(BENCH)/dataset.pwd --peers intelex
	$(BIN)/python -m benchmarks.node $(BENCH)/model.pwm $(BENCH)/dataset.pwd
	$(BIN)/python -m benchmarks.link $(BENCH)/model.pwm $(BENCH)/dataset.pwd
	$(BIN)/python -m benchmarks.records
	$(BIN)/python -m benchmarks.commands

bench-tuning: .venv/installed-bench $(BENCH)/dataset.pwd
	$(BIN)/python -m benchmarks.tuning $(BENCH)/dataset.pwd

bench-accuracy: .venv/installed
	$(BIN)/python -m benchmarks.accuracy $(RECORDS)

bench-soak: .venv/installed-dev $(BENCH)/model.pwm
	$(BIN)/python -m benchmarks.soak $(BENCH)/model.pwm

clean:
	rm -rf .venv build pierwatch-demo

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@ .venv/installed

# Apart from the other packages, since these replace the standard library's types.
$(STUBS): | $(BIN)/pip
	$(BIN)/pip install --quiet --target $@ "micropython-rp2-stubs==1.29.*"

$(BENCH)/dataset.pwd: | .venv/installed
	$(BIN)/pierwatch simulate --bridge A-I $(if $(RECORDS),--records "$(RECORDS)") --out $@

$(BENCH)/model.pwm: $(BENCH)/dataset.pwd
	$(BIN)/pierwatch train $< --out $@
