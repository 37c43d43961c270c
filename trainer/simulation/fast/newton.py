"""One Newton step for the nonlinear parts.

The linear rest of the bridge appears as a flexibility matrix on a few unknown forces: one for each spring,
then the axial force and end moments of each column. Columns are force-based, so statics gives every part's
force from the unknowns, and the unknowns and all parts' deformations are corrected together.
In the array of parts, the sections' come first and the springs' last.
"""

from .lanes import Lanes, Mask, Struct, any_lane, inlined, kernel, larger, splat, struct, where

UNKNOWN = struct(lanes="force change mismatch per_pivot")
FACTOR = struct(lanes="lower scaled", numbers="linear_flexibility")


@inlined
def _block(index: int, section_parts: int) -> tuple[int, int]:
    """The first of the parts that are coupled to this one, and their count."""
    return (index - index % 3, 3) if index < section_parts else (index, 1)


@kernel
def factorise(factors: Struct, unknowns: Struct, parts: Struct, couplings: Struct, section_parts: int) -> None:
    """Update L D L' of the total flexibility, from the first row that changed in any lane."""
    size, springs = len(unknowns), len(parts) - section_parts
    first = springs
    for row in range(springs):
        spring = couplings[section_parts + row, 0]
        flexibility = 1.0 / larger(spring.stiffness, parts[section_parts + row].least_stiffness)
        if any_lane(flexibility != spring.flexibility):
            first = min(first, row)
        spring.flexibility = flexibility
    for row in range(first, size):
        for column in range(first, row + 1):
            factors[row, column].scaled = splat(factors[row, column].linear_flexibility)
        if row < springs:
            factors[row, row].scaled += couplings[section_parts + row, 0].flexibility
    for index in range(section_parts):
        part = parts[index]
        for offset in range(3):
            other = parts[index - index % 3 + offset]
            flexibility = part.length * couplings[index, offset].flexibility
            factors[part.row, other.row].scaled += flexibility * (part.share * other.share)
            if part.base_share:
                factors[part.base_row, other.row].scaled += flexibility * (part.base_share * other.share)
                factors[part.base_row, other.base_row].scaled += flexibility * (part.base_share * other.base_share)
    for column in range(first, size):
        for row in range(column, size):
            entry = factors[row, column].scaled
            for inner in range(column):
                entry -= factors[row, inner].scaled * factors[column, inner].lower
            if row == column:
                unknowns[row].per_pivot = 1.0 / entry
            factors[row, column].scaled = entry
            factors[row, column].lower = entry * unknowns[column].per_pivot


@inlined
def static_force(part: Struct, unknowns: Struct) -> Lanes:
    return part.share * unknowns[part.row].force + part.base_share * unknowns[part.base_row].force


@inlined
def _unbalanced_change(part: Struct, unknowns: Struct) -> Lanes:
    change = part.share * unknowns[part.row].change + part.base_share * unknowns[part.base_row].change
    return change - part.residual


@kernel
def find_direction(
    factors: Struct, unknowns: Struct, parts: Struct, couplings: Struct, section_parts: int, active: Mask
) -> None:
    """Set the `change` of unknowns and parts that removes the residuals and the mismatch."""
    size = len(unknowns)
    for row in range(size):
        unknowns[row].change, unknowns[row].mismatch = unknowns[row].mismatch, splat(0.0)
    for index in range(len(parts)):
        part, slack = parts[index], splat(0.0)
        first, count = _block(index, section_parts)
        for offset in range(count):
            slack += couplings[index, offset].flexibility * parts[first + offset].residual
        unknowns[part.row].change += slack * (part.length * part.share)
        unknowns[part.base_row].change += slack * (part.length * part.base_share)
    for column in range(size):
        known = unknowns[column].change
        for row in range(column + 1, size):
            unknowns[row].change -= factors[row, column].lower * known
        unknowns[column].change = known * unknowns[column].per_pivot
    for row in range(size - 1, -1, -1):
        known = unknowns[row].change
        for column in range(row):
            unknowns[column].change -= factors[row, column].lower * known
        unknowns[row].change = where(active, known, 0.0)
    for index in range(len(parts)):
        change = splat(0.0)
        first, count = _block(index, section_parts)
        for offset in range(count):
            change += couplings[index, offset].flexibility * _unbalanced_change(parts[first + offset], unknowns)
        parts[index].change = where(active, change, 0.0)


@kernel
def move(unknowns: Struct, parts: Struct, fraction: Lanes) -> None:
    for row in range(len(unknowns)):
        unknowns[row].force += fraction * unknowns[row].change
    for index in range(len(parts)):
        parts[index].deformation += fraction * parts[index].change


@kernel
def energy_slope(parts: Struct) -> Lanes:
    """How fast the step's energy rises along the direction."""
    slope = splat(0.0)
    for index in range(len(parts)):
        slope += parts[index].length * parts[index].change * parts[index].residual
    return slope
