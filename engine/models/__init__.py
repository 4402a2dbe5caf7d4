"""Fitted models: predicting, the model file, and exports."""

from engine.models.model import SUFFIX, Model, load_model

__all__ = ["SUFFIX", "Model", "load_model"]
