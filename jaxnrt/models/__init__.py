"""The estimators, prediction and saving."""
