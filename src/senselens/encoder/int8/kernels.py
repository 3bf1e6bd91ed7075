"""The steps between int8 products, each fused into one loop over a token's channels.

No step looks beyond its own token or, in attention, its own window, and each adds in a fixed order.
So a text gets the same digits in any batch. Widths are multiples of 16.
"""

import math
from collections.abc import Sequence

from senselens.encoder.int8.simd import LANES, Bytes, Floats, Index, Indices, Vector, loop

KEYS_AT_ONCE = 8
_QUERIES_AT_ONCE = 4
# Adding this rounds a small float to a whole number, which then stands in the lowest bits.
_ROUNDER = 1.5 * 2**23
# Least-squares fits: (Φ(x) - 1/2) / x in powers of x², up to the limit; 2^x within half of zero.
_NORMAL_LIMIT = 4.0
_NORMAL = (
    0.397736239,
    -0.0643912643,
    0.00869793966,
    -0.00080003652,
    4.66303031e-05,
    -1.53685482e-06,
    2.16571427e-08,
)
_POWER_OF_TWO = (0.99999919, 0.69312187, 0.24024986, 0.055917865, 0.0095606098)


def quantise(
    inputs: Floats,
    token_scales: Floats,
    channel_scales: Floats,
    bias: Floats,
    centre: Floats,
    balance: Floats,
    scratch: Floats,
    codes: Bytes,
    scales: Floats,
    tokens: Index,
    width: Index,
    zero: Floats,
    *,
    block: int,
    gelu: bool,
) -> None:
    """Centre, balance and rotate each row, and round it to bytes around `zero` on its own scale.

    With `gelu` the inputs are a product's sums, which are first rescaled and activated.
    """
    rounder = zero.one(0) + _ROUNDER
    with loop(tokens) as token:
        row, largest = inputs + token * width, [Vector.of(1e-30)]
        with loop(width, block, largest) as first:
            parts = []
            for at in (first + offset for offset in range(0, block, LANES)):
                part = row[at]
                if gelu:
                    part = _gelu((part * token_scales.one(token)).fma(channel_scales[at], bias[at]))
                parts.append((part - centre[at]) * balance[at])
            parts = _hadamard(parts)
            for number, part in enumerate(parts):
                scratch[first + number * LANES] = part
            sizes = [part.abs() for part in parts]
            while len(sizes) > 1:
                sizes = list(map(Vector.at_least, sizes[::2], sizes[1::2]))
            largest[0] = sizes[0].at_least(largest[0])
        scale = largest[0].reduced(Vector.at_least) * (1 / 127)
        scales.set_one(token, scale)
        inverse, out = Vector.of(1.0) / scale, codes + token * width
        with loop(width, LANES) as at:
            out[at] = scratch[at].fma(inverse, rounder)


def add_products(matrix: Floats, vector: Floats, totals: Floats, rows: Index, width: Index) -> None:
    """`totals += matrix @ vector`, whose last digits in torch depend on the processor."""
    with loop(rows) as row:
        total = [Vector.of(0.0)]
        with loop(width, LANES, total) as at:
            total[0] = matrix[row * width + at].fma(vector[at], total[0])
        totals.set_one(row, totals.one(row) + total[0].reduced(Vector.__add__))


def add_and_normalise(
    sums: Floats,
    token_scales: Floats,
    channel_scales: Floats,
    bias: Floats,
    hidden: Floats,
    gain: Floats,
    shift: Floats,
    epsilon: Floats,
    tokens: Index,
    *,
    width: int,
) -> None:
    """Rescale a product's sums, add them to `hidden`, and apply a layer norm there."""
    with loop(tokens) as token:
        row, added, token_scale = (
            hidden + token * width,
            sums + token * width,
            token_scales.one(token),
        )
        total, squares = [Vector.of(0.0)], [Vector.of(0.0)]
        with loop(width, LANES, total) as at:
            row[at] = part = (added[at] * token_scale).fma(channel_scales[at], bias[at]) + row[at]
            total[0] += part
        mean = total[0].reduced(Vector.__add__) / width
        with loop(width, LANES, squares) as at:
            deviation = row[at] - mean
            squares[0] = deviation.fma(deviation, squares[0])
        variance = squares[0].reduced(Vector.__add__) / width
        inverse = Vector.of(1.0) / (variance + epsilon.one(0)).sqrt()
        with loop(width, LANES) as at:
            row[at] = ((row[at] - mean) * inverse).fma(gain[at], shift[at])


def attend(
    sums: Floats,
    token_scales: Floats,
    channel_scales: Floats,
    bias: Floats,
    bounds: Indices,
    scratch: Floats,
    context: Floats,
    windows: Index,
    *,
    width: int,
    head_width: int,
) -> None:
    """Self-attention within each window, from the sums of its queries, keys and values.

    A head's rescaled inputs are gathered in `scratch`, where they stay in the cache. Sixteen
    queries then share a vector, so that the softmax never adds across lanes.
    """
    stride = 3 * head_width
    with loop(windows) as window:
        start = bounds[window]
        length = bounds[window + 1] - start
        queries, head = scratch, scratch + LANES * head_width
        weights = head + (length + LANES) * stride
        with loop(width, head_width) as channel:
            with loop(length) as token:
                row, token_scale = (
                    sums + (start + token) * (3 * width),
                    token_scales.one(start + token),
                )
                for part in range(3):
                    for offset in range(0, head_width, LANES):
                        at = channel + (part * width + offset)
                        value = (row[at] * token_scale).fma(channel_scales[at], bias[at])
                        head[token * stride + (part * head_width + offset)] = value
            with loop(length, LANES) as first:
                _transpose(head + first * stride, stride, queries, head_width)
                _softmax_of_scores(queries, head + head_width, weights, length, head_width)
                out = context + ((start + first) * width + channel)
                count = (length - first).at_most(Index.of(LANES))
                _mix(weights, head + 2 * head_width, length, out, count, width, head_width)


def attention_scratch(longest: int, head_width: int) -> int:
    """How many floats `attend` needs: queries, a head's inputs with spare rows, and weights."""
    return LANES * head_width + (longest + LANES) * (3 * head_width + LANES)


def _transpose(rows: Floats, stride: int, columns: Floats, count: int) -> None:
    """The first `count` columns of 16 rows, each as a vector."""
    half = LANES // 2
    low, high = ([lane // 2 + lane % 2 * LANES + at for lane in range(LANES)] for at in (0, half))
    with loop(count, LANES) as first:
        tile = [rows[first + row * stride] for row in range(LANES)]
        for _ in range(4):
            tile = [tile[n].shuffled(m, tile[n + half]) for n in range(half) for m in (low, high)]
        for number, column in enumerate(tile):
            columns[(first + number) * LANES] = column


def _softmax_of_scores(
    queries: Floats, keys: Floats, weights: Floats, length: Index, head_width: int
) -> None:
    """A vector of `weights` for each key. Spare rows give scores that nothing reads."""
    stride = 3 * head_width
    with loop(length, KEYS_AT_ONCE) as first:
        scores, block = [Vector.of(0.0)] * KEYS_AT_ONCE, keys + first * stride
        with loop(head_width, 2, scores) as pair:
            for at in (pair, pair + 1):
                query, column = queries[at * LANES], block + at
                scores[:] = [query.fma(column.one(n * stride), s) for n, s in enumerate(scores)]
        for number, score in enumerate(scores):
            weights[(first + number) * LANES] = score * (math.log2(math.e) / math.sqrt(head_width))
    highest, total, end = [weights[0]], [Vector.of(0.0)], length * LANES
    with loop(end, LANES, highest) as at:
        highest[0] = highest[0].at_least(weights[at])
    with loop(end, LANES, total) as at:
        weights[at] = weight = _power_of_two(weights[at] - highest[0])
        total[0] += weight
    weights[end] = Vector.of(1.0) / total[0]


def _mix(
    weights: Floats,
    values: Floats,
    length: Index,
    out: Floats,
    count: Index,
    width: int,
    head_width: int,
) -> None:
    """The weighted means of the values for `count` queries. The last weights are the divisors."""
    offsets = range(0, math.gcd(head_width, 4 * LANES), LANES)
    with loop(count, _QUERIES_AT_ONCE) as first, loop(head_width, offsets.stop) as channel:
        # Past the last query, that one is computed again.
        queries = [(first + number).at_most(count - 1) for number in range(_QUERIES_AT_ONCE)]
        places = [(query, offset) for query in queries for offset in offsets]
        totals = [Vector.of(0.0)] * len(places)
        with loop(length, 1, totals) as key:
            row = values + (key * (3 * head_width) + channel)
            parts = [row[offset] for offset in offsets]
            shares = [(weights + query).one(key * LANES) for query in queries]
            pairs = [(share, part) for share in shares for part in parts]
            totals[:] = [a.fma(b, total) for (a, b), total in zip(pairs, totals, strict=True)]
        for (query, offset), total in zip(places, totals, strict=True):
            out[query * width + channel + offset] = total * weights.one(length * LANES + query)


def _hadamard(parts: list[Vector]) -> list[Vector]:
    """The unnormalised Walsh-Hadamard transform of the vectors laid end to end."""
    for distance in (1, 2, 4, 8):
        signs = Vector.of([-1.0 if lane & distance else 1.0 for lane in range(LANES)])
        parts = [part.fma(signs, part.swapped(distance)) for part in parts]
    for distance in (2**power for power in range(len(parts).bit_length() - 1)):
        parts = [
            parts[at ^ distance] - part if at & distance else part + parts[at ^ distance]
            for at, part in enumerate(parts)
        ]
    return parts


def _gelu(x: Vector) -> Vector:
    """Within 0.0003 of the exact function, far below the rounding that follows."""
    x = x.at_least(-_NORMAL_LIMIT)
    within = x.at_most(_NORMAL_LIMIT)
    return x * within.fma(_polynomial(within * within, _NORMAL), 0.5)


def _power_of_two(x: Vector) -> Vector:
    """For x up to zero. The whole part, with the bias of 127, goes straight into the exponent."""
    x = x.at_least(-60.0)
    whole = x + (_ROUNDER + 127)
    return _polynomial(x - (whole - (_ROUNDER + 127)), _POWER_OF_TWO) * whole.shifted(23)


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    value = Vector.of(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = value.fma(x, coefficient)
    return value
