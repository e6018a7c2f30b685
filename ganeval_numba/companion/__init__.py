"""What only the notebooks need: the ``Notebook`` object, the runner, experiments and figures."""
