"""`tune` against irace, Optuna, Rustuna, SMAC3 and random search."""
