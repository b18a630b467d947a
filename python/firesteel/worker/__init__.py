"""The process in which the engine runs Python functions: `python -m firesteel.worker`."""
