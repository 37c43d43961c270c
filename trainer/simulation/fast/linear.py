"""The linear part of a frame, and how the nonlinear parts attach to it. Double precision."""

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ..frame import Beam, Frame

Matrix = NDArray[np.float64]
X, Y, Z, ABOUT_X, ABOUT_Y, ABOUT_Z = range(6)
_SHIFT_PER_S2 = 1e3  # makes stiffness + shift * mass definite, though neither is


class LinearPart:
    """Deck and cap with no supports, in modal coordinates. No mode is left out; some have no mass.

    `deformations` has a row for each unknown force: the springs, then for each column its shortening and its
    end rotations from the chord (top x, top y and, if the base is fixed, base x, base y).
    """

    def __init__(self, frame: Frame) -> None:
        columns = frame.bridge.columns
        motions = _node_motions(frame)
        mass = sum(
            motion.T @ np.diag([node.mass_kg] * 3 + [node.roll_inertia_kg_m2, 0, 0]) @ motion
            for node, motion in zip(frame.nodes, motions, strict=True)
        )
        stiffness = np.zeros_like(mass)
        for beam in frame.beams:
            ends = np.vstack([motions[node] for node in beam.nodes])
            stiffness += ends.T @ _beam_stiffness(frame, beam) @ ends
        tops = motions[frame.column_tops]
        stiffness += frame.column_torsion_n_m2 / columns.height_m * tops[:, ABOUT_Z].T @ tops[:, ABOUT_Z]

        masses, shapes = scipy.linalg.eigh(mass, stiffness + _SHIFT_PER_S2 * mass)
        self.mass: Matrix = np.maximum(masses, 0)
        self.stiffness: Matrix = np.maximum(1 - _SHIFT_PER_S2 * masses, 0)
        self.participation: Matrix = (
            sum(node.mass_kg * motion[:3] for node, motion in zip(frame.nodes, motions, strict=True)) @ shapes
        )

        rows = [np.array(spring.direction) @ motions[spring.node, :3] for spring in frame.springs]
        for top in tops:
            chord = top[[X, Y]] / columns.height_m
            rows += [-top[Z], top[ABOUT_Y] - chord[0], -top[ABOUT_X] - chord[1]]
            rows += list(chord) if columns.base == "fixed" else []
        self.deformations: Matrix = np.array(rows) @ shapes
        self.sways: Matrix = np.vstack(list(tops[:, [X, Y]])) @ shapes
        self.tilts: Matrix = np.array([tops[0, ABOUT_Y], -tops[0, ABOUT_X]]) @ shapes


def _node_motions(frame: Frame) -> Matrix:
    """For each node, the matrix that gives its six displacements from the free ones."""
    leaders = [index for index, node in enumerate(frame.nodes) if node.leader is None]
    motions = np.zeros((len(frame.nodes), 6, 6 * len(leaders)))
    for index, node in enumerate(frame.nodes):
        leader = index if node.leader is None else node.leader
        link = np.eye(6)
        link[:3, 3:] = np.cross(np.eye(3), np.subtract(node.position_m, frame.nodes[leader].position_m)).T
        first = 6 * leaders.index(leader)
        motions[index, :, first : first + 6] = link
    return motions


def _beam_stiffness(frame: Frame, beam: Beam) -> Matrix:
    start, end = (np.array(frame.nodes[node].position_m) for node in beam.nodes)
    length = np.linalg.norm(end - start)
    along, up, none = (end - start) / length, np.array([0.0, 0.0, 1.0]), np.zeros(3)
    across = np.cross(up, along)
    stretch = np.concatenate([-along, none, along, none])
    twist = np.concatenate([none, -along, none, along])
    stiffness = frame.modulus_pa * beam.area_m2 * np.outer(stretch, stretch)
    stiffness += frame.shear_modulus_pa * beam.torsion_constant_m4 * np.outer(twist, twist)
    for deflection, inertia_m4 in ((up, beam.vertical_inertia_m4), (across, beam.plan_inertia_m4)):
        axis, slope = np.cross(along, deflection), deflection / length
        from_chord = np.block([[slope, axis, -slope, none], [slope, none, -slope, axis]])
        stiffness += frame.modulus_pa * inertia_m4 * from_chord.T @ [[4, 2], [2, 4]] @ from_chord
    return stiffness / length
