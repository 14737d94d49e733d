"""The table and the plan together, with the memory that keeps work from being lost."""

from dataclasses import dataclass, field, replace
from typing import Self

from costructure.errors import listing

from .plan import Plan
from .table import Table


@dataclass(frozen=True, eq=False)
class Workspace:
    table: Table | None = None
    plan: Plan = field(default_factory=Plan)
    earlier: tuple[Plan, ...] = ()  # For undoing, the latest last.
    # The last edit for each table so far. A table that is misread and then read well finds its own.
    edited: tuple[Plan, ...] = ()
    remark: str = ""  # On what became of the plan when this table was read.

    def with_table(self, table: Table) -> Self:
        kept = next((plan for plan in self.edited if plan.suits(table)), None)
        if kept is None:
            return replace(self, table=table, plan=Plan.suggested(table), earlier=(), remark="")
        remark = "Your themes, equations and settings are kept."
        if lost := [name for name in kept.owners if name not in table.kinds]:
            remark += f" The table now lacks {listing(lost)}."
        return replace(self, table=table, plan=kept.within(table), earlier=(), remark=remark)

    def with_plan(self, plan: Plan) -> Self:
        if plan == self.plan or self.table is None:
            return self
        others = (own for own in self.edited if not own.suits(self.table))
        return replace(self, plan=plan, earlier=(*self.earlier, self.plan), edited=(plan, *others))

    def undone(self) -> Self:
        if not self.earlier:
            return self
        return replace(self.with_plan(self.earlier[-1]), earlier=self.earlier[:-1])
