"""What a report is about."""

from collections.abc import Hashable
from dataclasses import dataclass

from costructure.base import BaseTHEME
from costructure.fitted import FittedModel
from costructure.fitted.effects import Effects
from costructure.fitted.tuning import Verdict
from costructure.inference import Bootstrap, PermutationTest
from costructure.selection import Validation
from costructure.study import Analysis


@dataclass(frozen=True)
class Subject:
    """A fitted model, with its analysis unless it no longer has its training rows."""

    model: BaseTHEME
    analysis: Analysis | None = None

    @property
    def fitted(self) -> FittedModel:
        return self.model.model_

    @property
    def verdict(self) -> Verdict | None:
        return self.analysis.verdict if self.analysis else self.fitted.verdict

    @property
    def validation(self) -> Validation | None:
        return self.analysis.validation if self.analysis else None

    @property
    def effects(self) -> Effects:
        return self.analysis.effects if self.analysis else self.model.effects()

    @property
    def test(self) -> PermutationTest | None:
        return self.analysis.permutation if self.analysis else None

    @property
    def draws(self) -> Bootstrap | None:
        """The bootstrap, if it gave any interval."""
        draws = self.analysis.bootstrap if self.analysis else None
        return draws if draws is not None and draws.stability.notna().any() else None

    @property
    def transformed(self) -> list[Hashable]:
        """The columns that were fitted on another scale than their own."""
        cleaner, labels = self.fitted.predictor.preparation.cleaner, self.fitted.schema.labels
        return [labels[j] for j in sorted([*cleaner.logged, *cleaner.powered])]

    @property
    def notices(self) -> list[str]:
        """What kept validation, the tests or the bootstrap from going as planned."""
        if self.analysis:
            return self.analysis.notices
        return self.verdict.notices if self.verdict else []

    def why_no(self, part: str, setting: str | None = None) -> str:
        """Why a part is absent. `setting` is the one that switches it off."""
        if self.analysis is None:
            if self.fitted.tuning is None:
                return f"{part}: THEME keeps no training rows. The report of a THEMECV has them."
            return f"{part}: a saved model keeps no training rows. Report on it before saving."
        if setting and getattr(self.analysis.study.settings, setting) == 0:
            return f"{part}: the setting {setting} is 0."
        if not self.notices:
            return f"{part}: the model does not keep the rows that it was judged on."
        return f"{part}: the reason is under “What to be wary of”."
