"""`gt-aot record --compile` on a DaCe script, which then runs prebuilt with no edit."""

import os
import sys

import pytest

from tests.support import run, stencils

SCRIPT = stencils("""
    import sys

    @dace.program
    def axpy(alpha, x, y):
        y[:] = alpha * x + y

    @dace.program
    def differences(q, out):
        out[:] = q[1:, :] - q[:-1, :]

    @dace.program
    def doubled(a: dace.float64[N]):
        return 2 * a

    class Relaxation:
        rate = 0.5

        @dace.method
        def step(self, a: dace.float64[N]):
            a *= self.rate

    def main(call, n):
        x, y = np.arange(1.0, n + 1), np.ones(n)
        call(axpy)(2.0, x, y)
        whole = np.arange(n, dtype=np.int32)
        call(axpy)(3, y=whole, x=whole.copy())
        q, out = np.outer(np.arange(n + 1.0) ** 2, np.ones(3 * n)), np.zeros((n, 3 * n))
        call(differences)(q, out)
        if call is not plain:
            Relaxation().step(y)
        else:
            y *= 0.5
        print(y, whole, out.sum(1), call(doubled)(x))

    def plain(program):
        return program.f

    if __name__ == "__main__":
        main(plain if "numpy" in sys.argv else lambda program: program, int(sys.argv[1]))
""")


def script(model, *words, prefix=(), env=None, check=True):
    command = (*prefix, sys.executable, "script.py", *words)
    return run(*command, cwd=model.root, env=env, check=check)


def recording(*options):
    return (sys.executable, "-m", "gt_aot", "record", *options, "--")


@pytest.fixture
def model(new_model):
    made = new_model({})
    (made.root / "script.py").write_text(SCRIPT)
    return made


def test_a_script_is_built_as_it_runs_and_then_serves_other_sizes(model):
    recorded = script(model, 4, prefix=recording("--compile"))
    assert recorded.stdout == script(model, 4, "numpy").stdout
    assert not (model.root / ".dacecache").exists() and not list(model.root.glob(".gt-aot-*"))

    report = model.build()
    assert (report["stencils"], report["lowered"], report["compiled"]) == (5, [], [])
    activated = (sys.executable, "-m", f"{model.package}.aot", "--run", "--")
    larger = script(model, 11, prefix=activated, env={"PATH": os.devnull})
    assert larger.stdout == script(model, 11, "numpy").stdout

    (model.root / "other.py").write_text("import script; script.axpy(1j, 2, 3)")
    error = run(*activated, sys.executable, "other.py", cwd=model.root, check=False).stderr
    assert "script:axpy was not built for alpha: complex128, x: int64, y: int64" in error
    assert "`gt-aot record --compile -- COMMAND`" in error


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            'if __name__ == "__main__":',
            "if True:",
            'put the run under `if __name__ == "__main__":`',
        ),
        ("alpha * x + y", "np.fft.hfft(x)", "RuntimeError: script:axpy cannot be built"),
        (
            "call(axpy)(2.0, x, y)",
            "doubled.to_sdfg().compile()",
            "Call the @dace.program or its shim",
        ),
        ("call(axpy)(2.0,", "call(axpy)([2.0],", "passed `alpha` a class list"),
    ],
)
def test_what_cannot_be_built_stops_the_run_with_the_cause(model, old, new, cause):
    (model.root / "script.py").write_text(SCRIPT.replace(old, new))
    done = script(model, 4, prefix=recording("--compile"), check=False)
    assert done.returncode == 1 and cause in done.stderr
    assert not (model.root / ".dacecache").exists()


@pytest.mark.parametrize("name", ["script:gone", "gone.module:axpy"])
def test_a_stale_name_is_blamed_on_the_record(model, name):
    (model.root / "gt-aot.recorded.toml").write_text(f'stencils = ["{name}"]')
    assert f"gt-aot.recorded.toml names {name}, but" in model.build_error()
