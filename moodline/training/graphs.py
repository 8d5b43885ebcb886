"""The serving graphs of the two architectures. Every text in a call has the same length, so they need no mask."""

from collections.abc import Iterator, Sequence

import numpy as np

from moodline.model.manifest import CnnShape, EncoderShape, Shape
from moodline.model.runtime import FOCUS, INPUT, ROWS, Pass, graph_inputs, open_session
from moodline.training.graph_builder import FUSED, GraphBuilder
from moodline.training.nearness import distances, slopes
from moodline.training.quantization import Span
from moodline.training.weights import Floats, Weights


def float_graph(shape: Shape, weights: Weights) -> bytes:
    graph = GraphBuilder(weights, spans=None)
    return graph.finish(_logits(graph, shape), len(weights["head.output.bias"]), [])


def int8_graph(shape: Shape, weights: Weights, calibration: Sequence[Pass]) -> bytes:
    """The scales cover every value that the calibration texts cause: clipping rare peaks costs more than it gains."""
    graph = GraphBuilder(weights, _observe_spans(shape, weights, calibration))
    return graph.finish(_logits(graph, shape), len(weights["head.output.bias"]), [])


def with_blank_head(shape: Shape, weights: Weights) -> Weights:
    """A checkpoint may have no head, and a graph needs one even where only its body is of interest."""
    sizes = {"hidden.kernel": (shape.width, 1), "hidden.bias": (1,), "output.kernel": (1, 1), "output.bias": (1,)}
    return weights | {f"head.{name}": np.zeros(size, np.float32) for name, size in sizes.items()}


def dense_inputs(shape: Shape, weights: Weights, passes: Sequence[Pass]) -> Iterator[tuple[str, Floats]]:
    """What reaches each dense layer of the float32 graph, pass by pass: the layer's name, and one row a token."""
    graph = GraphBuilder(weights, spans=None)
    logits = _logits(graph, shape)
    if watched := list(graph.dense_inputs.values()):
        session = open_session(graph.finish(logits, len(weights["head.output.bias"]), watched))
        for each in passes:
            seen = session.run(watched, graph_inputs([each], shape.reads_mentions))
            for part, values in zip(graph.dense_inputs, seen, strict=True):
                yield part, values.reshape(-1, values.shape[-1])


def _observe_spans(shape: Shape, weights: Weights, calibration: Sequence[Pass]) -> dict[str, Span]:
    spans: dict[str, Span] = {}
    for part, values in dense_inputs(shape, weights, calibration):
        seen = np.vstack([values, *spans.get(part, ())])
        spans[part] = Span(seen.min(axis=0), seen.max(axis=0))
    return spans


def _logits(graph: GraphBuilder, shape: Shape) -> str:
    features = _encoder(graph, shape) if isinstance(shape, EncoderShape) else _cnn(graph, shape)

    # A float32 product over a whole batch rounds differently with the batch's size. A convolution goes text by text.
    def per_text(values: str, part: str) -> str:
        kernel = graph.node("Unsqueeze", graph.node("Transpose", graph.weight(f"{part}.kernel")), graph.integers(2))
        return graph.node("Conv", values, kernel, graph.weight(f"{part}.bias"))

    hidden = graph.node(shape.head_activation.capitalize(), per_text(graph.reshape(features, 0, -1, 1), "head.hidden"))
    return graph.reshape(per_text(hidden, "head.output"), 0, -1)


def _cnn(graph: GraphBuilder, shape: CnnShape) -> str:
    words = graph.node("Transpose", graph.embed_words(), perm=[0, 2, 1])
    strongest = []
    for width in shape.filter_widths:
        kernel = graph.node("Transpose", graph.weight(f"filters{width}.kernel"), perm=[2, 1, 0])
        matches = graph.node("Conv", words, kernel, graph.weight(f"filters{width}.bias"), pads=[width - 1, 0])
        strongest.append(graph.node("ReduceMax", matches, axes=[2]))
    return graph.node("Relu", graph.node("Concat", *strongest, axis=1))


def _encoder(graph: GraphBuilder, shape: EncoderShape) -> str:
    def add_and_norm(values: str, skip: str, part: str) -> str:
        gamma, beta = graph.weight(f"{part}.gamma"), graph.weight(f"{part}.beta")
        # ONNX Runtime would fuse an Add into SkipLayerNormalization, which is seven times slower than these two.
        added = graph.node("Sum", values, skip)
        return graph.node("LayerNormalization", added, gamma, beta, epsilon=shape.norm_epsilon)

    length = graph.node("Shape", INPUT, start=1)
    places = graph.node("Slice", graph.weight("positions.embeddings"), graph.integers(0), length)
    states = add_and_norm(graph.embed_words(), places, "norm")
    for index in range(shape.layers):
        layer = f"layer{index}"
        if index < shape.layers - 1:
            projections = graph.dense(states, f"{layer}.query", f"{layer}.key", f"{layer}.value")
            mixed = graph.node("MultiHeadAttention", *projections, domain=FUSED, num_heads=shape.heads)
        else:
            states, mixed = _last_attention(graph, shape, layer, states, length)
        states = add_and_norm(graph.dense(mixed, f"{layer}.attended")[0], states, f"{layer}.attention_norm")
        expanded = graph.node("Gelu", *graph.dense(states, f"{layer}.expand"), domain=FUSED)
        states = add_and_norm(graph.dense(expanded, f"{layer}.contract")[0], states, f"{layer}.output_norm")
    return states


def _last_attention(graph: GraphBuilder, shape: EncoderShape, layer: str, states: str, length: str) -> tuple[str, str]:
    """For each question, the state that asks and what it gathers. With one query no token needs a key or a value.

    The query goes backwards through the key kernel, and the value kernel is applied once, to the weighted mean. The key
    bias adds the same to every score, which softmax ignores.
    """
    heads, head_size = shape.heads, shape.size_of_head

    def kernel_by_head(part: str, order: list[int]) -> str:
        return graph.node("Transpose", graph.reshape(graph.weight(f"{layer}.{part}.kernel"), 0, heads, -1), perm=order)

    if shape.reads_mentions:
        # Each question is a text of its own from here on, so its rounding cannot depend on what else is asked.
        states = graph.node("Gather", states, ROWS)
        asking = graph.node("MatMul", FOCUS, states)
    else:
        asking = graph.node("Gather", states, graph.integers(0), axis=1)
    query = graph.reshape(graph.dense(asking, f"{layer}.query")[0], 0, heads, 1, head_size)
    probe = graph.reshape(graph.node("MatMul", query, kernel_by_head("key", [1, 2, 0])), 0, heads, shape.width)
    scores = graph.node("FusedMatMul", probe, states, domain=FUSED, transB=1, alpha=head_size**-0.5)
    if shape.reads_mentions:
        corner = graph.node("Concat", length, length, axis=0)
        table = graph.node("Slice", graph.constant(distances(shape.positions)), graph.integers(0, 0), corner)
        # As a sum, since a product over all questions at once would round differently with their number.
        weighted = graph.node("Mul", graph.node("Transpose", FOCUS, perm=[0, 2, 1]), table)
        distance = graph.node("ReduceSum", weighted, graph.integers(1))
        scores = graph.node("Sub", scores, graph.node("Mul", distance, graph.constant(slopes(heads)[:, None])))
    mean = graph.reshape(graph.node("MatMul", graph.node("Softmax", scores), states), 0, heads, 1, shape.width)
    mixed = graph.reshape(graph.node("MatMul", mean, kernel_by_head("value", [1, 0, 2])), 0, 1, -1)
    return asking, graph.node("Add", mixed, graph.weight(f"{layer}.value.bias"))
