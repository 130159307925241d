import itertools
import random

import pytest

from triage.compare.faults.layout import lay_out


@pytest.mark.parametrize("seed", range(40))
def test_boxes_keep_apart_and_routes_join_them_without_touching_others(seed):
    dice = random.Random(seed)
    sizes = [(dice.randint(40, 300), dice.randint(25, 90)) for _ in range(dice.randint(2, 12))]
    edges = sorted({tuple(dice.sample(range(len(sizes)), 2)) for _ in range(len(sizes) + 3)})
    layout = lay_out(sizes, edges)

    def touched(x, y):
        return [
            node
            for node, ((centre_x, centre_y), (width, height)) in enumerate(zip(layout.centres, sizes, strict=True))
            if abs(x - centre_x) <= width / 2 + 0.01 and abs(y - centre_y) <= height / 2 + 0.01
        ]

    for node, ((x, y), (width, height)) in enumerate(zip(layout.centres, sizes, strict=True)):
        for corner in itertools.product((x - width / 2, x + width / 2), (y - height / 2, y + height / 2)):
            assert touched(*corner) == [node]
            assert -0.01 < corner[0] < layout.width + 0.01 and -0.01 < corner[1] < layout.height + 0.01
    for (source, target), route in zip(edges, layout.routes, strict=True):
        assert [touched(*point) for point in route] == [[source], *[[]] * (len(route) - 2), [target]]
