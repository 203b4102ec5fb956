"""Clicks what darkens. Use it as `screenbot play bugsquish --policy benchmarks/players/bugsquish.py:play`."""

import cv2
import numpy as np

COLUMNS, ROWS = 32, 24  # the profile's grid
DARKER = 50
GAUGE, BOXES = np.s_[:245, :48], np.s_[438:]

previous = None


def play(frame):
    global previous
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    # Splats and scenery keep still, so a pixel that has just turned dark is a live bug's.
    darkened = (cv2.subtract(grey if previous is None else previous, grey) > DARKER).astype(np.float32)
    previous = grey
    darkened[GAUGE] = darkened[BOXES] = 0
    amounts = cv2.resize(darkened, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
    return {"aim": int(amounts.argmax()) if amounts.any() else ROWS // 4 * COLUMNS + COLUMNS // 2}
