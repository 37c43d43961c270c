"""Pierwatch's steps as scikit-learn estimators, and the way from a fitted Pipeline to a node."""

from .classifier import BayesianSVC
from .conversion import model_from_pipeline
from .features import ColumnFeatures, dataset_records

__all__ = ["BayesianSVC", "ColumnFeatures", "dataset_records", "model_from_pipeline"]
