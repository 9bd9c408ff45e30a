"""The Rundeck steps: settings in from the environment, updates out to the execution's log."""
