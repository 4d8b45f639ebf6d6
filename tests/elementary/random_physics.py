"""Seeded loops of elementary functions, under branches by data, by position and by a switch."""

import random

TEMPLATE = """
@dace.program
def {name}(a: dace.float64[K, N], b: dace.float64[K, N], c: dace.float64[K, N], s: dace.float64):
    for k in range(1, K):
        for i in range(N):
            t = a[k, i]
            u = b[k - {lag}, i]
            v = s
{body}
            b[k, i] = np.tanh(t + 0.5 * u) + 0.25 * np.sin(v)
"""
LEAVES = ("t", "u", "v", "s", "a[k, i]", "a[k - 1, i]", "c[k, i]", "0.75")
FORMS = (
    "np.exp(-abs({0}))",
    "np.log(1.5 + abs({0}))",
    "np.sin({0})",
    "np.arctan2({0}, 1.0 + abs({1}))",
    "(0.5 + abs({0})) ** 0.3",
    "((0.5 + abs(t)) ** 0.7 - (0.5 + abs(t)) ** 0.2)",
    "(0.5 + abs({0})) ** np.cos({1})",
    "1.7 ** np.tanh({0})",
    "({0} + 0.5 * {1})",
)
CONDITIONS = ("{0} > 0.2", "{0} < 0.6 and np.sin({1}) > 0.1", "i > 37", "s > 0.0", "i % 3 == 0")


def program(seed, name):
    chosen = random.Random(seed)

    def value(depth):
        if not depth or chosen.random() < 0.2:
            return chosen.choice(LEAVES)
        return chosen.choice(FORMS).format(value(depth - 1), value(depth - 1))

    def block(depth):
        for _ in range(chosen.randint(1, 3)):
            if depth and chosen.random() < 0.6:
                yield f"if {chosen.choice(CONDITIONS).format(chosen.choice('tuv'), value(1))}:"
                yield from (f"    {line}" for line in block(depth - 1))
                if chosen.random() < 0.6:
                    yield "else:"
                    yield from (f"    {line}" for line in block(depth - 1))
            else:
                yield f"{chosen.choice(('t', 'u', 'v', 'c[k, i]'))} = {value(2)}"

    body = "\n".join(" " * 12 + line for line in (*block(2), *block(2)))
    return TEMPLATE.format(name=name, lag=seed % 2, body=body)
