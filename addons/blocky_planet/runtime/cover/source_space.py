"""The space in which a CoverMap keeps its level and its points."""

from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from addons.blocky_planet.runtime.common.places import place_in
from godot import Basis, Node3D, Transform3D

_UNMOVED = 0.005
# Far from the origin, rounding alone moves a node by up to this share of the distance.
_ROUNDING = 1e-6


class SourceSpace:
    """A planet's own space, or a node's without its scale. It stays where it was when the node goes."""

    def __init__(self, node: Node3D, tilt: Basis = Basis.IDENTITY) -> None:
        self.node, self._tilt, self._is_planet = node, tilt, node.is_in_group(PLANET_GROUP)
        self._seen = self._transform = Transform3D.IDENTITY
        self.of_node = Transform3D.IDENTITY
        """The node's own place in this space: its scale."""
        self._follow(node.global_transform)

    @property
    def is_anchored(self) -> bool:
        return bool(self.node) and self.node.is_inside_tree()

    @property
    def transform(self) -> Transform3D:
        if self.is_anchored and (seen := self.node.global_transform) != self._seen:
            self._follow(seen)
        return self._transform

    @property
    def slack(self) -> float:
        """How far rounding may move what is in this space."""
        return _ROUNDING * self._transform.origin.length()

    def place_of(self, node: Node3D) -> Transform3D:
        transform = self.transform
        if not self.is_anchored:
            return transform.affine_inverse() * node.global_transform
        return self.of_node if node == self.node else self.of_node * place_in(self.node, node)

    def _follow(self, seen: Transform3D) -> None:
        self._seen, basis = seen, seen.basis
        if not (seen.is_finite() and basis.determinant()):
            return
        up = basis.y.normalized()
        right = basis.x.slide(up).normalized()
        square = Basis(right, up, right.cross(up)) * self._tilt
        if self._is_planet or square.is_equal_approx(basis):
            self._transform, self.of_node = seen, Transform3D.IDENTITY
        else:
            self._transform = Transform3D(square, seen.origin)
            self.of_node = Transform3D(square.transposed() * basis, Transform3D.IDENTITY.origin)


def is_unmoved(place: Transform3D, other: Transform3D, slack: float) -> bool:
    if place == other:
        return True
    mine, theirs = place.basis, other.basis
    turn = max((mine.x - theirs.x).length(), (mine.y - theirs.y).length(), (mine.z - theirs.z).length())
    return turn < _UNMOVED / 4 and place.origin.distance_to(other.origin) < _UNMOVED + slack
