#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""label.py image|time NAME SIDE: writes an image's bytes, or times scipy's labelling of it."""

import json
import statistics
import sys
import timeit

import numpy
from numpy.typing import NDArray
from scipy import ndimage


def make(name: str, side: int) -> NDArray[numpy.uint8]:
    noise = numpy.random.default_rng(1).random((side, side))
    if name == "noise":
        return numpy.asarray(noise < 0.5, numpy.uint8)
    if name == "blobs":
        return numpy.asarray(ndimage.uniform_filter(noise, 31) < 0.5, numpy.uint8)
    # One path, a pixel wide, that winds to the middle.
    image = numpy.zeros((side, side), numpy.uint8)
    for near in range(0, side // 2, 2):
        far = side - near
        image[near, max(near - 2, 0) : far] = 1
        image[near:far, far - 1] = 1
        image[far - 1, near:far] = 1
        image[near + 2 : far, near] = 1
    return image


def main(action: str, name: str, side: str) -> None:
    image = make(name, int(side))
    if action == "image":
        sys.stdout.buffer.write(image.tobytes())
        return
    times = timeit.repeat(lambda: ndimage.label(image), number=1, repeat=3)
    print(json.dumps({"median_us": statistics.median(times) * 1e6}))


main(*sys.argv[1:])
