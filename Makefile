# Every target does its own set-up, in ./.venv.
PYTHON ?= python3
# End-to-end tests mostly wait for the cluster, so they take more workers than there are cores.
WORKERS ?= 8
VERSIONS ?= 1.29 1.31 1.34
BIN := .venv/bin
READY := .venv/.ready

# Without cached bytecode, each `import kubernetes` takes three seconds.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: lint unit offline seeds simulate mutants test test-long test-updates test-production test-versions dist demo demo-airflow bench soak generate snapshots lock clean
.NOTPARALLEL:

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=rundeck-plugin/contents $(BIN)/lint-imports

unit: $(READY)
	$(BIN)/pytest tests/unit tests/corpus tests/snapshots --ignore tests/unit/process

# The other tests that need no cluster: those that start processes, and the pins of earlier releases.
offline: $(READY)
	$(BIN)/pytest tests/unit/process tests/release tests/cluster -n auto

seeds: $(READY)
	$(BIN)/pytest tests/simulation -n auto

simulate: $(READY)
	$(BIN)/python -m tests.simulation $(ARGS)

mutants: $(READY)
	$(BIN)/python -m tests.simulation.mutants $(ARGS)

test: unit offline seeds
	$(BIN)/python -m tests.cluster run -- $(MAKE) --no-print-directory on-cluster

.PHONY: on-cluster end-to-end
on-cluster: end-to-end
	$(BIN)/pytest tests/airflow -m "not long"

end-to-end:
	$(BIN)/pytest tests/e2e -m "not (disruptive or timed)" -n $(WORKERS) --dist worksteal
	$(BIN)/pytest tests/e2e -m "disruptive or timed"

test-long: $(READY)
	$(BIN)/pytest tests/airflow -m long

test-updates: $(READY)
	JOBTRAIL_TEST_UPDATES=$(or $(SEEDS),50) $(BIN)/pytest tests/e2e/test_updates_like_kubectl.py

test-production: $(READY)
	$(BIN)/pytest tests/airflow/test_production.py

test-versions: $(READY)
	for version in $(VERSIONS); do \
		JOBTRAIL_TEST_KUBERNETES=$$version \
			$(BIN)/python -m tests.cluster run -- $(MAKE) --no-print-directory end-to-end || exit; \
	done

dist: $(READY)
	$(BIN)/python -m tools.dist

demo: $(READY)
	$(BIN)/python -m tests.demo

demo-airflow: $(READY)
	$(BIN)/python -m tests.airflow.demo

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

soak: $(READY)
	$(BIN)/python -m benchmarks.soak $(ARGS)

generate: $(READY)
	PYTHONPATH=rundeck-plugin/contents $(BIN)/python -m tools.generate

snapshots: $(READY)
	$(BIN)/python -m tests.snapshots
	$(MAKE) --no-print-directory generate

lock: $(READY)
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.10 \
		--custom-compile-command "make lock" requirements/dev.in -o requirements/dev.txt
	for name in $(basename $(wildcard requirements/airflow-*.in)); do \
		$(BIN)/uv pip compile --quiet --upgrade --python-version 3.11 --no-annotate \
			$$(sed -n 's/^# lock with: //p' $$name.in) \
			--custom-compile-command "make lock" $$name.in -o $$name.txt || exit; \
	done
	$(BIN)/python -m tools.lock

clean:
	rm -rf .venv build dist *.egg-info .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find . -name __pycache__ -prune -exec rm -rf {} +

$(READY): requirements/dev.txt setup.cfg
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
