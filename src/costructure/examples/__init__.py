"""Two bundled studies to try the package on: one simulated and one real."""

from costructure.examples.example import Example
from costructure.examples.real import diabetes
from costructure.examples.simulated import simulated_study

__all__ = ["Example", "diabetes", "simulated_study"]
