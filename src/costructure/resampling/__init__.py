"""Folds, seeds, workers, progress and cancelling, for every job that refits a model."""

from .progress import Watcher, watched

__all__ = ["Watcher", "watched"]
