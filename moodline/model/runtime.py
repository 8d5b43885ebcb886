"""Runs a bundle's graph in ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from moodline.model.tokens import Tokens

INPUT, OUTPUT = "ids", "logits"
# Only a graph that reads mentions has these. For each question: its row of `ids`, and its weight on each token.
ROWS, FOCUS = "rows", "focus"

# Enough rows to keep the matrix products busy, few enough that their results stay in the processor's cache.
_TOKENS_PER_CALL = 512


Places = Sequence[int]
# A window's first token is a marker, which stands for the whole of it.
WHOLE: Places = (0,)


class Pass(NamedTuple):
    """One run of the network over a window. Each question asks how it feels about the tokens at some places."""

    window: Tokens
    questions: list[Places]


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """A session that works on its caller's thread and starts none of its own."""
    options = onnxruntime.SessionOptions()
    # A graph could otherwise take weights from other files, which a bundle's version does not cover.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A memory plan is kept for every shape of input, and here there are thousands of shapes.
    options.enable_mem_pattern = False
    # An arena hands each thread memory that is still in another core's cache, which costs two threads a tenth.
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"], read_config_from_model=0)


def graph_inputs(passes: Sequence[Pass], reads_mentions: bool) -> dict[str, NDArray[Any]]:
    """The passes' windows must be of one length."""
    ids = np.array([each.window for each in passes], np.int32)
    if not reads_mentions:
        return {INPUT: ids}
    rows = [row for row, each in enumerate(passes) for _ in each.questions]
    focus = np.zeros((len(rows), 1, ids.shape[1]), np.float32)
    for question, places in enumerate(places for each in passes for places in each.questions):
        for place in places:
            focus[question, 0, place] = 1 / len(places)
    return {INPUT: ids, ROWS: np.array(rows, np.int32), FOCUS: focus}


class Runtime:
    """Batches hold windows of one exact length. With no padding, a window's result never depends on its neighbours.

    Threads take whole batches. That scales better than splitting small matrix products, and idle threads sleep.
    """

    def __init__(self, graph: bytes, threads: int) -> None:
        self._session = open_session(graph)
        self._map = ThreadPoolExecutor(threads, "scorer").map if threads > 1 else map
        self.label_count: int = self._session.get_outputs()[0].shape[1]
        self._reads_mentions = any(each.name == FOCUS for each in self._session.get_inputs())

    def logits(self, passes: Sequence[Pass]) -> NDArray[np.float32]:
        """One row for each question of each pass, in order."""
        by_length = defaultdict(list)
        for number, each in enumerate(passes):
            by_length[len(each.window)].append(number)
        batches = []
        for length, numbers in by_length.items():
            size = max(1, _TOKENS_PER_CALL // length)
            batches += [numbers[start : start + size] for start in range(0, len(numbers), size)]

        def run(batch: list[int]) -> NDArray[np.float32]:
            inputs = graph_inputs([passes[number] for number in batch], self._reads_mentions)
            result: NDArray[np.float32] = self._session.run([OUTPUT], inputs)[0]
            return result

        starts = list(accumulate((len(each.questions) for each in passes), initial=0))
        logits = np.empty((starts[-1], self.label_count), np.float32)
        for batch, result in zip(batches, self._map(run, batches), strict=True):
            logits[[row for number in batch for row in range(starts[number], starts[number + 1])]] = result
        return logits
