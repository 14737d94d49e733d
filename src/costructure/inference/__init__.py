"""Is the model better than chance, which themes and variables matter, and how surely?"""

from .contributions import theme_contributions
from .permutation import PermutationTest, permutation_test
from .resampled import Bootstrap, bootstrap

__all__ = ["Bootstrap", "PermutationTest", "bootstrap", "permutation_test", "theme_contributions"]
