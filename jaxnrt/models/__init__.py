"""The four estimators, what a fit holds, its predictions and diagnostics, and the model file."""
