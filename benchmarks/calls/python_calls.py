"""The cost of a guarded call from Python, beside DaCe's checked and unchecked calls."""

import timeit

import numpy as np
import smallest_model


def main() -> None:
    with smallest_model.built() as root:
        from smallest.aot.ops import corner

        u, out = np.ones((4, 4)), np.zeros((4, 4))
        dace = smallest_model.compiled_by_dace(root)
        prepared, initial = dace.construct_arguments(u=u, out=out, factor=2.0, N=4, M=4)
        names = {"corner": corner, "u": u, "out": out, "dace": dace}
        names |= {"prepared": prepared, "initial": initial}
        calls = {
            "gt-aot": ("corner(u, out, 2.0)", 100_000),
            "gt-aot, by keyword": ("corner(u=u, out=out, factor=2.0)", 100_000),
            "CompiledSDFG.fast_call": ("dace.fast_call(prepared, initial)", 10_000),
            "CompiledSDFG.__call__": ("dace(u=u, out=out, factor=2.0, N=4, M=4)", 500),
        }
        best = dict.fromkeys(calls, float("inf"))
        for _ in range(15):
            for label, (code, count) in calls.items():
                out[0, 0] = 0
                seconds = timeit.timeit(code, number=count, globals=names) / count
                assert out[0, 0] == 2
                best[label] = min(best[label], seconds)
    for label, seconds in best.items():
        print(f"{label:24}{seconds * 1e9:9.0f} ns {seconds / best['gt-aot']:8.1f}x")


if __name__ == "__main__":
    main()
