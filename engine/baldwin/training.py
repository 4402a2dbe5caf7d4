"""The lives of a whole population at once.

Individuals lie side by side in the innermost dimension, so one vector instruction serves several
and nobody's result depends on who else is being trained.
"""

from typing import NamedTuple

import numpy as np

from engine.baldwin.network import Shape, outputs_for
from engine.kernels import kernel

LANES = (96, 64, 32)  # how many individuals may be trained together
BLOCK = 4  # rows taken together, and inputs too; both are padded to a multiple of it
_ONE, _ZERO = np.float32(1), np.float32(0)


class Lesson(NamedTuple):
    rows: int
    inputs: np.ndarray  # float32, padded with zeros
    wanted: np.ndarray  # float32 (rows, outputs): ±1 for classes, or a standard score
    classifies: bool


class Lives(NamedTuple):
    accuracy: np.ndarray  # (steps + 1, individuals); for a number, 1 / (1 + mean squared error)
    learned: np.ndarray  # (individuals, weights)


def lesson_of(inputs: np.ndarray, target: np.ndarray, classes: int) -> Lesson:
    wanted = target[:, None]
    if classes:
        wanted = np.where(wanted == np.arange(classes)[-outputs_for(classes) :], 1, -1)
    padded = np.pad(inputs, [(0, -size % BLOCK) for size in inputs.shape])
    inputs, wanted = (np.ascontiguousarray(each, np.float32) for each in (padded, wanted))
    return Lesson(len(target), inputs, wanted, bool(classes))


def live(genomes: np.ndarray, shape: Shape, lesson: Lesson, steps: int, rate: float) -> Lives:
    """Full-batch gradient descent on the trainable weights.

    An output z pulls on them by softsign(z) - wanted for a class, and by z - wanted, kept within
    ±1, for a number. Both are gradients of convex losses, and being bounded they cannot overflow.
    """
    learned = np.empty((len(genomes), shape.weights), np.float32)
    lives = Lives(np.empty((steps + 1, len(genomes))), learned)
    lanes = min(LANES, key=lambda lanes: -len(genomes) % lanes) if len(genomes) > 1 else 1
    _live(genomes, shape, lesson, np.float32(rate / lesson.rows), lanes, lives)
    return lives


@kernel
def _live(
    genomes: np.ndarray, shape: Shape, lesson: Lesson, rate: np.float32, lanes: int, lives: Lives
) -> None:
    count, steps = lives.learned.shape[1], len(lives.accuracy) - 1
    border, room = (shape.inputs + 1) * shape.hidden, lesson.inputs.shape[1] * shape.hidden
    size = (room + count - border, lanes)
    weights, rates = np.zeros(size, np.float32), np.zeros(size, np.float32)
    gradient, tally = np.empty(size, np.float32), np.empty(lanes, np.float32)
    for start in range(0, len(genomes), lanes):
        present = min(lanes, len(genomes) - start)
        for gene in range(count):
            place = gene if gene < border else gene - border + room
            for lane in range(present):
                weights[place, lane] = genomes[start + lane, gene]
                rates[place, lane] = rate * genomes[start + lane, count + gene]
        for step in range(steps + 1):
            _study(weights, room, shape, lesson, step < steps, gradient, tally)
            for lane in range(present):
                mean = np.float64(tally[lane]) / lesson.rows
                lives.accuracy[step, start + lane] = mean if lesson.classifies else 1 / (1 + mean)
            for place in range(len(weights) if step < steps else 0):
                for lane in range(lanes):
                    weights[place, lane] -= rates[place, lane] * gradient[place, lane]
        for gene in range(count):
            place = gene if gene < border else gene - border + room
            for lane in range(present):
                lives.learned[start + lane, gene] = weights[place, lane]


@kernel
def _study(
    weights: np.ndarray,
    room: int,
    shape: Shape,
    lesson: Lesson,
    learns: bool,
    gradient: np.ndarray,
    tally: np.ndarray,
) -> None:
    """One pass over the rows: tally those right (or the squared errors), and sum the gradient."""
    inputs, hidden, lanes = lesson.inputs, shape.hidden, len(tally)
    wide = (inputs.shape[1], hidden * lanes)
    first, first_gradient = weights[:room].reshape(wide), gradient[:room].reshape(wide)
    second, second_gradient = weights[room:], gradient[room:]
    active = np.empty((BLOCK, hidden * lanes), np.float32)
    blame = np.empty((BLOCK, hidden * lanes), np.float32)
    active_by_unit, blame_by_unit = active.reshape((-1, lanes)), blame.reshape((-1, lanes))
    answers = np.empty((shape.outputs + 1, lanes), np.float32)
    gradient.fill(0)
    tally.fill(0)
    for top in range(0, lesson.rows, BLOCK):
        _activate(inputs, top, first, active)
        blame.fill(0)
        for row in range(min(BLOCK, lesson.rows - top)):
            for output in range(shape.outputs):
                at = output * (hidden + 1)
                for lane in range(lanes):
                    answers[output, lane] = second[at + hidden, lane]
                for unit in range(hidden):
                    own = row * hidden + unit
                    for lane in range(lanes):
                        answers[output, lane] += second[at + unit, lane] * active_by_unit[own, lane]
            _judge(answers, lesson.wanted, top + row, lesson.classifies, tally)
            for output in range(shape.outputs if learns else 0):
                at = output * (hidden + 1)
                for lane in range(lanes):
                    second_gradient[at + hidden, lane] += answers[output, lane]
                for unit in range(hidden):
                    own = row * hidden + unit
                    for lane in range(lanes):
                        pull = answers[output, lane]
                        second_gradient[at + unit, lane] += pull * active_by_unit[own, lane]
                        blame_by_unit[own, lane] += pull * second[at + unit, lane]
        if learns:
            _pass_back(inputs, top, active, blame, first_gradient)


@kernel
def _activate(inputs: np.ndarray, top: int, first: np.ndarray, active: np.ndarray) -> None:
    active.fill(0)
    for row in range(BLOCK):
        for i in range(0, inputs.shape[1], BLOCK):
            r = top + row
            a, b, c, d = inputs[r, i], inputs[r, i + 1], inputs[r, i + 2], inputs[r, i + 3]
            for k in range(active.shape[1] if a or b or c or d else 0):
                pair = a * first[i, k] + b * first[i + 1, k]
                active[row, k] += pair + (c * first[i + 2, k] + d * first[i + 3, k])
        for k in range(active.shape[1]):
            active[row, k] /= _ONE + abs(active[row, k])


@kernel
def _judge(
    answers: np.ndarray, wanted: np.ndarray, row: int, classifies: bool, tally: np.ndarray
) -> None:
    """Tally one row, and replace each answer by its pull. The spare last line holds a rival."""
    outputs, lanes = wanted.shape[1], len(tally)
    if not classifies:
        for lane in range(lanes):
            miss = answers[0, lane] - wanted[row, 0]
            tally[lane] += miss * miss
            answers[0, lane] = min(max(miss, -_ONE), _ONE)
        return
    right, sign = 0, wanted[row, 0] if outputs == 1 else _ONE
    for lane in range(lanes):
        answers[outputs, lane] = _ZERO if outputs == 1 else np.float32(-np.inf)
    for output in range(outputs if outputs > 1 else 0):
        right = output if wanted[row, output] > 0 else right
        for lane in range(lanes if wanted[row, output] < 0 else 0):
            answers[outputs, lane] = max(answers[outputs, lane], answers[output, lane])
    for lane in range(lanes):
        tally[lane] += _ONE if sign * answers[right, lane] > answers[outputs, lane] else _ZERO
    for output in range(outputs):
        goal = wanted[row, output]
        for lane in range(lanes):
            answers[output, lane] = (
                answers[output, lane] / (_ONE + abs(answers[output, lane])) - goal
            )


@kernel
def _pass_back(
    inputs: np.ndarray, top: int, active: np.ndarray, blame: np.ndarray, gradient: np.ndarray
) -> None:
    for row in range(BLOCK):
        for k in range(blame.shape[1]):
            slack = _ONE - abs(active[row, k])  # squared, it is softsign's slope
            blame[row, k] *= slack * slack
    for i in range(inputs.shape[1]):
        a, b, c, d = inputs[top, i], inputs[top + 1, i], inputs[top + 2, i], inputs[top + 3, i]
        for k in range(blame.shape[1] if a or b or c or d else 0):
            pair = a * blame[0, k] + b * blame[1, k]
            gradient[i, k] += pair + (c * blame[2, k] + d * blame[3, k])
