"""The bridge file: its schema and its reader (docs/bridges.md)."""

import tomllib
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..errors import PierwatchError
from ..files import PathLike

SHIPPED_FOLDER = Path(__file__).with_name("bridges")
SHIPPED_NAMES = ("A-I", "A-II", "B-I", "B-II")
MAX_FILE_BYTES = 100_000

# The bounds are far outside real bridges. They catch a value typed in another unit.
Number = Annotated[float, Field(strict=True)]
Count = Annotated[int, Field(strict=True)]
Positive = Annotated[Number, Field(gt=0)]
Fraction = Annotated[Number, Field(gt=0, lt=1)]
Inertia = Annotated[Number, Field(gt=0, le=1e5)]
MemberSize = Annotated[Number, Field(ge=0.2, le=10)]
Clearance = Annotated[Number, Field(ge=0, le=1)]
SpringStiffness = Annotated[Number, Field(ge=0.1, le=1e5)]
SpringForce = Annotated[Number, Field(ge=20, le=5e5)]
ConcreteStrain = Annotated[Number, Field(ge=0.0005, le=0.15)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Deck(Table):
    spans_m: Annotated[tuple[Annotated[Number, Field(ge=3, le=300)], ...], Field(min_length=2, max_length=2)]
    skew_deg: Annotated[Number, Field(ge=-70, le=70)] = 0.0
    width_m: Annotated[Number, Field(ge=1, le=100)]
    area_m2: Annotated[Number, Field(gt=0, le=300)]
    vertical_inertia_m4: Inertia
    plan_inertia_m4: Inertia
    torsion_constant_m4: Inertia
    centroid_above_column_m: Annotated[Number, Field(ge=0, le=10)]
    added_mass_t_m: Annotated[Number, Field(ge=0, le=200)] = 0.0


class Concrete(Table):
    modulus_gpa: Annotated[Number, Field(ge=5, le=100)]
    poisson_ratio: Annotated[Number, Field(ge=0, lt=0.5)] = 0.2
    density_kg_m3: Annotated[Number, Field(ge=1000, le=5000)]


class Cap(Table):
    width_m: MemberSize
    depth_m: MemberSize
    mass_over_column_t: Annotated[Number, Field(ge=0, le=2000)]


class ColumnConcrete(Table):
    strength_mpa: Annotated[Number, Field(ge=10, le=250)]
    peak_strain: ConcreteStrain
    residual_mpa: Annotated[Number, Field(ge=0)]
    residual_strain: ConcreteStrain

    @model_validator(mode="after")
    def _falls_after_peak(self) -> Self:
        if self.residual_strain <= self.peak_strain or self.residual_mpa > self.strength_mpa:
            raise ValueError("residual_strain must exceed peak_strain, and residual_mpa not strength_mpa")
        return self


class Steel(Table):
    yield_mpa: Annotated[Number, Field(ge=150, le=2000)]
    modulus_gpa: Annotated[Number, Field(ge=100, le=300)] = 200.0
    hardening_ratio: Annotated[Number, Field(ge=0.001, le=0.2)] = 0.01
    r0: Annotated[Number, Field(ge=5, le=50)] = 20.0
    cr1: Annotated[Number, Field(ge=0, le=0.95)] = 0.925
    cr2: Positive = 0.15


class Columns(Table):
    offsets_m: Annotated[tuple[Number, ...], Field(min_length=1, max_length=8)]
    base: Literal["fixed", "pinned"]
    height_m: Annotated[Number, Field(ge=1, le=100)]
    diameter_m: MemberSize
    core_radius_m: Positive
    bar_radius_m: Positive
    steel_ratio: Annotated[Number, Field(ge=0.001, le=0.1)]
    torsion_factor: Annotated[Number, Field(gt=0, le=1)] = 0.2
    core: ColumnConcrete
    cover: ColumnConcrete
    steel: Steel

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if not self.bar_radius_m <= self.core_radius_m < self.diameter_m / 2:
            raise ValueError("it must hold that bar_radius_m <= core_radius_m < diameter_m / 2")
        if any(right - left < self.diameter_m for left, right in pairwise(sorted(self.offsets_m))):
            raise ValueError("offsets_m puts two columns less than a diameter apart")
        return self


class Backfill(Table):
    law: Literal["elastic-plastic", "hyperbolic"]
    springs: Annotated[Count, Field(ge=2, le=9)]
    gap_m: Clearance
    stiffness_mn_m: SpringStiffness
    capacity_kn: SpringForce


class ElasticPlastic(Table):
    law: Literal["elastic-plastic"]
    stiffness_mn_m: SpringStiffness
    capacity_kn: SpringForce


class ShearKey(Table):
    law: Literal["shear-key"]
    displacements_m: Annotated[tuple[Annotated[Number, Field(gt=0, le=3)], ...], Field(min_length=3, max_length=3)]
    forces_kn: Annotated[tuple[SpringForce, ...], Field(min_length=3, max_length=3)]
    pinch_displacement: Fraction = 0.8
    pinch_force: Fraction = 0.1

    @model_validator(mode="after")
    def _yields_peaks_and_falls(self) -> Self:
        (at_yield, at_peak, at_residual), (yielding, peak, residual) = self.displacements_m, self.forces_kn
        if not at_yield < at_peak < at_residual:
            raise ValueError("displacements_m must rise: yield, peak, residual")
        if max(yielding, residual) > peak or peak / at_peak >= yielding / at_yield:
            raise ValueError("forces_kn must be yield, peak, residual, with a lower stiffness after yield")
        return self


class Bearing(Table):
    pad_stiffness_mn_m: SpringStiffness
    stem_wall_stiffness_mn_m: SpringStiffness
    stem_wall_gap_m: Clearance


class Abutments(Table):
    backfill: Backfill
    transverse: Annotated[ElasticPlastic | ShearKey, Field(discriminator="law")]
    vertical: Bearing


class Damping(Table):
    ratio: Annotated[Number, Field(ge=0.005, le=0.2)] = 0.05
    second_period_s: Annotated[Number, Field(ge=0.01, le=5)] = 0.1


class Mesh(Table):
    elements_per_span: Annotated[Count, Field(ge=2, le=16)] = 4
    integration_points: Annotated[Count, Field(ge=3, le=10)] = 5
    wedges: Annotated[Count, Field(ge=8, le=48)] = 12
    core_rings: Annotated[Count, Field(ge=2, le=16)] = 4


class Bridge(Table):
    """A continuous two-span deck on one bent of circular columns and two seat abutments."""

    format: Literal[1] = 1
    name: Annotated[str, Field(min_length=1, max_length=100)]
    deck: Deck
    concrete: Concrete
    columns: Columns
    cap: Cap | None = None
    abutments: Abutments
    damping: Damping = Damping()
    mesh: Mesh = Mesh()

    @model_validator(mode="after")
    def _columns_meet_the_deck(self) -> Self:
        if any(self.columns.offsets_m) and self.cap is None:
            raise ValueError("columns off the centreline need a [cap] table")
        if max(map(abs, self.columns.offsets_m)) > self.deck.width_m / 2:
            raise ValueError("columns.offsets_m puts a column outside deck.width_m")
        return self


def load_bridge(bridge: Bridge | PathLike) -> Bridge:
    """The bridge with a shipped name (A-I, A-II, B-I, B-II), or the one in a TOML file."""
    if isinstance(bridge, Bridge):
        return bridge
    name = str(bridge).upper()
    path = SHIPPED_FOLDER / f"{name}.toml" if name in SHIPPED_NAMES else Path(bridge)
    if not path.is_file():
        raise PierwatchError(f"{bridge} is no bridge file; name one, or one of {', '.join(SHIPPED_NAMES)}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise PierwatchError(f"{path} is over {MAX_FILE_BYTES // 1000} kB, too large for a bridge file")
    try:
        fields = _lower_case(tomllib.loads(path.read_text("utf-8-sig")))
        return Bridge.model_validate({"name": path.stem} | fields)
    except ValidationError as error:
        raise PierwatchError(f"{path}: {_explain(error)}") from error
    except (ValueError, RecursionError) as error:
        raise PierwatchError(f"{path} is not TOML in UTF-8: {error}") from error


def _lower_case(table: dict[str, Any]) -> dict[str, Any]:
    """Keys and choices may be typed in any case. The bridge's name stays as it is."""
    lowered = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise ValueError(f"{key} is given twice")
        if isinstance(value, str) and key.lower() != "name":
            value = value.lower()
        lowered[key.lower()] = _lower_case(value) if isinstance(value, dict) else value
    return lowered


def _explain(error: ValidationError) -> str:
    wording = {"missing": "missing", "extra_forbidden": "unknown key"}
    faults = []
    for fault in error.errors():
        if fault["type"] == "too_short" and len(fault["input"]) >= fault.get("ctx", {})["min_length"]:
            continue  # pydantic counts only the valid items, and the others have their own fault
        cause = wording.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        faults.append(f"{'.'.join(map(str, fault['loc']))}: {cause}".removeprefix(": "))
    shown = "; ".join(faults[:3]) + (f"; and {len(faults) - 3} more" if len(faults) > 3 else "")
    return " ".join(shown.split())
