"""Goes under the lowest bomb. Use it as `screenbot play madbomber --policy benchmarks/players/madbomber.py:play`."""

import cv2
import numpy as np

LEFT, WIDTH, COLUMNS = 32, 576, 12  # the profile's grid
TOP, BOTTOM = 130, 375  # of the wall, down to the highest bucket


def play(frame):
    red, green, blue = cv2.split(frame[TOP:BOTTOM, LEFT : LEFT + WIDTH])
    # Bombs are the only grey on a red wall, once the thin lines of mortar are worn away.
    grey = (cv2.absdiff(red, green) < 6) & (cv2.absdiff(green, blue) < 6)
    rows, columns = np.nonzero(cv2.erode(grey.astype(np.uint8), np.ones((7, 7), np.uint8)))
    if not len(rows):
        return {"bucket": COLUMNS // 2}
    return {"bucket": int(np.median(columns[rows == rows.max()]) * COLUMNS / WIDTH)}
