"""A bridge as nodes, beams, fibres and springs, in SI units: the model that both engines analyse.

x runs along the deck, y across it and z up, from the deck's centroid over the bent.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .bridge import Backfill, Bearing, Bridge, ElasticPlastic, ShearKey

Vector = tuple[float, float, float]
RIGID_FACTOR = 1000.0


@dataclass(frozen=True)
class Node:
    """A node with a `leader` moves with that one as a rigid body."""

    position_m: Vector
    mass_kg: float = 0.0
    roll_inertia_kg_m2: float = 0.0
    leader: int | None = None


@dataclass(frozen=True)
class Beam:
    """An elastic, horizontal member."""

    nodes: tuple[int, int]
    area_m2: float
    vertical_inertia_m4: float
    plan_inertia_m4: float
    torsion_constant_m4: float


@dataclass(frozen=True)
class Spring:
    """`share` of an abutment's `law`, compressed when its node moves along `direction`."""

    node: int
    direction: Vector
    law: Backfill | ElasticPlastic | ShearKey | Bearing
    share: float


@dataclass(frozen=True)
class Fibre:
    x_m: float
    y_m: float
    area_m2: float


class Frame:
    """The discretised bridge. The sensor is on the first of `column_tops`."""

    def __init__(self, bridge: Bridge) -> None:
        self.bridge = bridge
        self.modulus_pa = bridge.concrete.modulus_gpa * 1e9
        self.shear_modulus_pa = self.modulus_pa / (2 + 2 * bridge.concrete.poisson_ratio)
        columns = bridge.columns
        polar_inertia_m4 = math.pi * columns.diameter_m**4 / 32
        self.column_torsion_n_m2 = columns.torsion_factor * self.shear_modulus_pa * polar_inertia_m4
        self.nodes: list[Node] = []
        self.beams: list[Beam] = []
        self.springs: list[Spring] = []
        self.column_tops: list[int] = []
        self._add_deck()
        self._add_bent(deck_node=bridge.mesh.elements_per_span)
        self._add_abutment(deck_node=0, outward=-1.0)
        self._add_abutment(deck_node=2 * bridge.mesh.elements_per_span, outward=1.0)

        wedges = bridge.mesh.wedges
        radii_m = np.linspace(0, columns.core_radius_m, bridge.mesh.core_rings + 1).tolist()
        self.core = [fibre for ring in pairwise(radii_m) for fibre in _annulus(*ring, wedges)]
        self.cover = _annulus(columns.core_radius_m, columns.diameter_m / 2, wedges)
        steel_m2 = columns.steel_ratio * math.pi * columns.diameter_m**2 / 4
        self.bars = _ring(columns.bar_radius_m, steel_m2, wedges)

    def _add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _on_skew(self, x_m: float, y_m: float, z_m: float = 0.0) -> Vector:
        return (x_m + y_m * math.tan(math.radians(self.bridge.deck.skew_deg)), y_m, z_m)

    def _add_deck(self) -> None:
        deck, count = self.bridge.deck, self.bridge.mesh.elements_per_span
        density = self.bridge.concrete.density_kg_m3
        stations_m = np.interp(range(2 * count + 1), [0, count, 2 * count], [-deck.spans_m[0], 0, deck.spans_m[1]])
        tributary_m = np.convolve(np.diff(stations_m), [0.5, 0.5])
        mass_kg_m = density * deck.area_m2 + 1000 * deck.added_mass_t_m
        gyration_m2 = (deck.vertical_inertia_m4 + deck.plan_inertia_m4) / deck.area_m2
        for x_m, length_m in zip(stations_m.tolist(), tributary_m.tolist(), strict=True):
            self._add(Node((x_m, 0.0, 0.0), mass_kg_m * length_m, mass_kg_m * length_m * gyration_m2))
        section = (deck.area_m2, deck.vertical_inertia_m4, deck.plan_inertia_m4, deck.torsion_constant_m4)
        self.beams += [Beam(ends, *section) for ends in pairwise(range(len(stations_m)))]

    def _add_bent(self, deck_node: int) -> None:
        columns, cap = self.bridge.columns, self.bridge.cap
        volume_m3 = math.pi * columns.diameter_m**2 / 4 * columns.height_m
        half_column_kg = self.bridge.concrete.density_kg_m3 * volume_m3 / 2
        joints = {0.0: deck_node}
        for y_m in columns.offsets_m:
            if y_m not in joints:
                joints[y_m] = self._add(Node(self._on_skew(0.0, y_m)))
            if cap:
                self._add(Node(self._on_skew(0.0, y_m), 1000 * cap.mass_over_column_t, leader=joints[y_m]))
            top = self._on_skew(0.0, y_m, -self.bridge.deck.centroid_above_column_m)
            self.column_tops.append(self._add(Node(top, half_column_kg, leader=joints[y_m])))
        if cap:
            area_m2 = cap.width_m * cap.depth_m
            inertia_m4 = area_m2 * cap.depth_m**2 / 12
            section = (area_m2, inertia_m4, RIGID_FACTOR * inertia_m4, RIGID_FACTOR * inertia_m4)
            self.beams += [Beam((joints[a], joints[b]), *section) for a, b in pairwise(sorted(joints))]

    def _add_abutment(self, deck_node: int, outward: float) -> None:
        deck, abutments = self.bridge.deck, self.bridge.abutments
        skew = math.radians(deck.skew_deg)
        normal = (outward * math.cos(skew), -outward * math.sin(skew), 0.0)
        x_m = self.nodes[deck_node].position_m[0]
        last = abutments.backfill.springs - 1
        self.springs.append(Spring(deck_node, (0.0, 1.0, 0.0), abutments.transverse, 1.0))
        for index in range(last + 1):
            y_m = deck.width_m * (index / last - 0.5)
            node = self._add(Node(self._on_skew(x_m, y_m), leader=deck_node)) if y_m else deck_node
            at_corner = index in (0, last)
            self.springs.append(Spring(node, normal, abutments.backfill, (0.5 if at_corner else 1.0) / last))
            if at_corner:
                self.springs.append(Spring(node, (0.0, 0.0, -1.0), abutments.vertical, 0.5))


def _ring(radius_m: float, area_m2: float, count: int) -> list[Fibre]:
    angles = [2 * math.pi * (index + 0.5) / count for index in range(count)]
    return [Fibre(radius_m * math.cos(a), radius_m * math.sin(a), area_m2 / count) for a in angles]


def _annulus(inner_m: float, outer_m: float, count: int) -> list[Fibre]:
    """Fibres on the radius of gyration, so that even a coarse mesh has the exact area and inertia."""
    return _ring(math.sqrt((inner_m**2 + outer_m**2) / 2), math.pi * (outer_m**2 - inner_m**2), count)
