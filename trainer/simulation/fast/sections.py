"""A fibre section, seen as three parts (axial strain and two curvatures) coupled by 3 x 3 matrices."""

from .fibres import commit_concrete, commit_steel, concrete_response, steel_response
from .lanes import Lanes, Struct, inlined, kernel, splat, struct

# A part is one component of a section, or a spring.
PART = struct(
    lanes="deformation resistance residual change start start_rate rate acceleration",
    # By statics its force is share * unknown[row] + base_share * unknown[base_row].
    numbers="share base_share length per_tolerance least_stiffness",
    indices="row base_row",
)
# Each part has a row of three. A spring uses the first.
COUPLING = struct(lanes="stiffness viscosity flexibility")


@inlined
def _strain(fibre: Struct, deformation: Struct) -> Lanes:
    return deformation[0] + deformation[1] * fibre.x + deformation[2] * fibre.y


@inlined
def _add_fibre(sums: Struct, fibre: Struct, stress: Lanes, tangent: Lanes) -> Struct:
    return (
        sums[0] + stress * fibre.area,
        sums[1] + stress * fibre.area_x,
        sums[2] + stress * fibre.area_y,
        sums[3] + tangent * fibre.area,
        sums[4] + tangent * fibre.area_x,
        sums[5] + tangent * fibre.area_y,
        sums[6] + tangent * fibre.area_xx,
        sums[7] + tangent * fibre.area_xy,
        sums[8] + tangent * fibre.area_yy,
    )


@kernel
def load_sections(parts: Struct, couplings: Struct, concrete: Struct, bars: Struct) -> None:
    """Sum the fibres at the trial deformations into resistance and stiffness."""
    for section in range(len(concrete)):
        a, x, y = 3 * section, 3 * section + 1, 3 * section + 2
        deformation = (parts[a].deformation, parts[x].deformation, parts[y].deformation)
        zero = splat(0.0)
        sums = (zero, zero, zero, zero, zero, zero, zero, zero, zero)
        for index in range(concrete.shape[1]):
            fibre = concrete[section, index]
            stress, tangent = concrete_response(fibre, _strain(fibre, deformation))
            sums = _add_fibre(sums, fibre, stress, tangent)
        for index in range(bars.shape[1]):
            bar = bars[section, index]
            stress, tangent = steel_response(bar, _strain(bar, deformation))
            sums = _add_fibre(sums, bar, stress, tangent)
        parts[a].resistance, parts[x].resistance, parts[y].resistance = sums[0], sums[1], sums[2]
        couplings[a, 0].stiffness = sums[3]
        couplings[a, 1].stiffness = couplings[x, 0].stiffness = sums[4]
        couplings[a, 2].stiffness = couplings[y, 0].stiffness = sums[5]
        couplings[x, 1].stiffness = sums[6]
        couplings[x, 2].stiffness = couplings[y, 1].stiffness = sums[7]
        couplings[y, 2].stiffness = sums[8]


@kernel
def commit_sections(parts: Struct, concrete: Struct, bars: Struct) -> None:
    for section in range(len(concrete)):
        a, x, y = 3 * section, 3 * section + 1, 3 * section + 2
        deformation = (parts[a].deformation, parts[x].deformation, parts[y].deformation)
        for index in range(concrete.shape[1]):
            fibre = concrete[section, index]
            commit_concrete(fibre, _strain(fibre, deformation))
        for index in range(bars.shape[1]):
            commit_steel(bars[section, index])


@inlined
def _damped(coupling: Struct, rate_gain: float) -> Lanes:
    return coupling.stiffness + rate_gain * coupling.viscosity


@kernel
def invert_sections(couplings: Struct, sections: int, rate_gain: float) -> None:
    """Set each section's flexibility: the inverse of its stiffness, damping included."""
    scale = 1e-9  # keeps the determinant within float32
    for section in range(sections):
        a, x, y = 3 * section, 3 * section + 1, 3 * section + 2
        aa, ax = scale * _damped(couplings[a, 0], rate_gain), scale * _damped(couplings[a, 1], rate_gain)
        ay, xx = scale * _damped(couplings[a, 2], rate_gain), scale * _damped(couplings[x, 1], rate_gain)
        xy, yy = scale * _damped(couplings[x, 2], rate_gain), scale * _damped(couplings[y, 2], rate_gain)
        minor_a, minor_x, minor_y = xx * yy - xy * xy, ay * xy - ax * yy, ax * xy - ay * xx
        factor = scale / (aa * minor_a + ax * minor_x + ay * minor_y)
        couplings[a, 0].flexibility = factor * minor_a
        couplings[a, 1].flexibility = couplings[x, 0].flexibility = factor * minor_x
        couplings[a, 2].flexibility = couplings[y, 0].flexibility = factor * minor_y
        couplings[x, 1].flexibility = factor * (aa * yy - ay * ay)
        couplings[x, 2].flexibility = couplings[y, 1].flexibility = factor * (ax * ay - aa * xy)
        couplings[y, 2].flexibility = factor * (aa * xx - ax * ax)
