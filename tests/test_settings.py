import json
import sys

import jsonschema
import pytest

from gt_aot import settings
from gt_aot.errors import BuildError
from gt_aot.settings import Override, Settings, StepSettings
from gt_aot.stencil import Connectivity
from tests.support import REPOSITORY, run

HEAD = '[project]\nname = "My-model.core"\n[tool.gt-aot]\n'
EVERY_KEY = """
package = "overlay"
stencils = ["a.b", "a.c:d"]
exclude = ["*:draft_*"]
targets = ["cpu", "cuda"]
cpu-arch = ["x86-64-v2", "x86-64-v4"]
cuda-arch = [80, "90-real"]
fp-mode = "contract"
math = "system"
optimize = "a.tuning:Tune"
openmp = false
blas = "OpenBLAS"
gt4py-options = "a.tuning:options"
jobs = 3
time-limit = 60
debug = true
build-backend = "hatchling.build"
steps = { advance = { function = "a.b:advance", host-calls = ["a.b:exchange"] } }
layout = ["Cell", "K"]
overrides = [
  { match = "a.b:*", fp-mode = "fast", targets = "cpu" },
  { match = "*:exact", fp-mode = "strict" },
]
connectivities = { E2C = { neighbors = 2 }, V2E = { neighbors = 6, skip-values = true } }
variants = { "a.b:flux" = { limited = [true, false] } }
externals = { "a.b:damp" = [{ order = 2, start = "I[0]" }, { order = 2.0, start = "I[0]" }] }
"""


@pytest.fixture
def load(tmp_path):
    def read(text, environment=None, encoding="utf-8"):
        (tmp_path / "pyproject.toml").write_bytes(text.encode(encoding))
        return settings.load(tmp_path / "pyproject.toml", environment or {})

    return read


def test_an_empty_table_gives_the_defaults(load):
    assert load(HEAD) == Settings(package="My_model_core")


def test_every_key(load):
    assert load(HEAD + EVERY_KEY) == Settings(
        package="overlay",
        stencils=("a.b", "a.c:d"),
        exclude=("*:draft_*",),
        targets=("cpu", "cuda"),
        cpu_arch=("x86-64-v2", "x86-64-v4"),
        cuda_arch=("80", "90-real"),
        fp_mode="contract",
        math="system",
        optimize="a.tuning:Tune",
        openmp=False,
        blas="OpenBLAS",
        gt4py_options="a.tuning:options",
        jobs=3,
        time_limit=60,
        debug=True,
        build_backend="hatchling.build",
        steps=(("advance", StepSettings("a.b:advance", ("a.b:exchange",))),),
        layout=("Cell", "K"),
        overrides=(Override("a.b:*", ("cpu",), "fast"), Override("*:exact", fp_mode="strict")),
        connectivities=(("E2C", Connectivity(2)), ("V2E", Connectivity(6, skip_values=True))),
        variants=(("a.b:flux", (("limited", (True, False)),)),),
        externals=(("a.b:damp", tuple((("order", n), ("start", "I[0]")) for n in (2, 2.0))),),
    )


def test_the_last_override_that_matches_wins(load):
    chosen = load(HEAD + EVERY_KEY)
    modes = [chosen.for_stencil(name).fp_mode for name in ("a.c:d", "a.b:flux", "a.b:exact")]
    assert modes == ["contract", "fast", "strict"]
    assert chosen.for_stencil("a.b:exact").targets == ("cpu",)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[project]", "\ufeff[project]"),
        ("\n", "\r\n"),
        ("tool.gt-aot", "tool.gt_aot"),
        ("cpu-arch", "cpu_arch"),
        ("fp-mode", "FP-MODE"),
        ('["*:draft_*"]', '"*:draft_*"'),
        ('"contract"', '"Contract"'),
        ('["cpu", "cuda"]', '["CPU", " CUDA", "cpu"]'),
        ("jobs = 3", 'jobs = "3"'),
        ("openmp = false", 'openmp = "OFF"'),
    ],
)
def test_the_file_as_people_save_it(load, old, new):
    assert load((HEAD + EVERY_KEY).replace(old, new)) == load(HEAD + EVERY_KEY)


def test_variables_override_plain_keys(load):
    environment = {
        "GT_AOT_CPU_ARCH": "x86-64-v3, native",
        "GT_AOT_CUDA_ARCH": "80;90",
        "GT_AOT_OPENMP": "1",
        "GT_AOT_JOBS": "",
    }
    chosen = load(HEAD + EVERY_KEY, environment)
    assert chosen.cpu_arch == ("x86-64-v3", "native")
    assert (chosen.cuda_arch, chosen.openmp, chosen.jobs) == (("80", "90"), True, 3)
    with pytest.raises(BuildError, match='GT_AOT_FP_MODE: expected "strict"'):
        load(HEAD, {"GT_AOT_FP_MODE": "quick"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('stencil = "a"', r"toml:4: tool.gt-aot.stencil: unknown key. Did you mean `stencils`\?"),
        ("zzz = 1", "The keys are package, stencils"),
        ('targets = ["gpu"]', 'toml:4: tool.gt-aot.targets: expected "cpu" or "cuda", got "gpu"'),
        ("targets = []", "the list is empty"),
        ('stencils = "src/ops.py"', '"module" or "module:name"'),
        ("jobs = 0", "from 1"),
        ("jobs = 1.5", "from 1"),
        ('cpu-arch = "x86-64 -O0"', "-march"),
        ('cuda-arch = "sm_80"', 'such as "80"'),
        ('cpu-arch = "a"\ncpu_arch = "b"', "two spellings"),
        ('overrides = [{ fp-mode = "fast" }]', "`match` is missing"),
        ("connectivities.E2C.neighbours = 2", r"connectivities.E2C.neighbours.*`neighbors`"),
        ('variants."a:b".mode = [{}]', "a number, true, false or"),
        ("jobs = ", "not valid TOML.*line 4"),
        ("[tool.gt_aot]", "two spellings"),
    ],
)
def test_a_fault_is_named_with_its_cure(load, text, message):
    with pytest.raises(BuildError, match=message):
        load(f"{HEAD}{text}\n")


def test_files_that_are_no_project_of_ours(load, tmp_path):
    with pytest.raises(BuildError, match="cannot read"):
        settings.load(tmp_path / "absent.toml")
    with pytest.raises(BuildError, match="Save it as UTF-8"):
        load(HEAD, encoding="utf-16")
    with pytest.raises(BuildError, match=r"no \[tool.gt-aot\] table"):
        load('[project]\nname = "a"')
    with pytest.raises(BuildError, match="Set `package`"):
        load("[tool.gt-aot]")


def test_the_schema_takes_every_key_and_refuses_a_wrong_one():
    schema = json.loads((REPOSITORY / "docs" / "gt-aot.schema.json").read_text())
    table = settings.tomllib.loads(EVERY_KEY)
    assert table.keys() == schema["properties"].keys()
    jsonschema.validate(table, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"fp-mode": "quick"}, schema)


def test_the_reference_and_the_schema_are_current():
    done = run(sys.executable, REPOSITORY / "docs" / "make_reference.py", "--check", check=False)
    assert done.returncode == 0, done.stderr
