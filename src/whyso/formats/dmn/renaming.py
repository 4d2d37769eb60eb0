"""A decision that only invokes a table is concluded by that table's rows, and not by way of a helper."""

from __future__ import annotations

from whyso.formats.dmn import feel
from whyso.formats.dmn.feel.operands import Computed
from whyso.language.draft import Declaration, DraftRule, Statement
from whyso.language.expressions import Atom, atoms_in


def renamed_table(statements: list[Statement], result: feel.Operand, atom: Atom) -> feel.Operand | None:
    """Changes the statements, if the result is that of a table with one output which nothing else reads."""
    if not (isinstance(result, Computed) and isinstance(old := result.core, Atom)) or old.arguments:
        return None
    rules = [each for each in statements if isinstance(each, DraftRule)]
    heading = next((r.heading for r in rules if r.heading and r.heading.atom.name == old.name), None)
    if not (heading and heading.outline and len(heading.outline.atoms) == 1):
        return None
    read = atoms_in(*(part for rule in rules for part in (rule.condition, rule.conclusions[0].value) if part))
    if any(each.name == old.name for each in read):
        return None
    heading = heading._replace(atom=atom, outline=heading.outline._replace(atoms=(atom,)))
    for place, each in enumerate(statements):
        if isinstance(each, Declaration) and each.name == old.name:
            statements[place] = each._replace(name=atom.name, span=atom.span)
        elif isinstance(each, DraftRule) and (conclusion := each.conclusions[0]).atom.name == old.name:
            conclusions = (conclusion._replace(atom=atom),)
            statements[place] = each._replace(conclusions=conclusions, heading=each.heading and heading)
    return Computed(atom, result.type, result.declared)
