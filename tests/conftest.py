pytest_plugins = ["tests.artifacts", "tests.cluster.fixtures"]
