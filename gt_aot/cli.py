"""The `gt-aot` command. Each subcommand imports what it needs, so the quick ones stay quick."""

from __future__ import annotations

import argparse
import io
import os
import shlex
import signal
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import gt_aot
from gt_aot import forms, messages
from gt_aot.engine.outputs import depfile
from gt_aot.engine.parallel import garbage_collection
from gt_aot.engine.project import Project
from gt_aot.errors import BuildError
from gt_aot.runtime.python import freshness


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    chosen = parser.parse_args(arguments)
    if chosen.run is None and not chosen.cmakedir:
        parser.error("name a command")
    messages.show(chosen.verbose - chosen.quiet)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names need not fit the locale
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's way to say Ctrl-C
    garbage_collection.collect_rarely()
    try:
        return int((chosen.run or _print_cmakedir)(chosen) or 0)
    except BuildError as error:
        messages.log.error("%s", error)
        return 1
    except KeyboardInterrupt:
        messages.log.error("interrupted")
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gt-aot", description=gt_aot.__doc__)
    parser.set_defaults(run=None, verbose=0, quiet=0)
    parser.add_argument("--version", action="version", version=f"gt-aot {gt_aot.__version__}")
    parser.add_argument("--cmakedir", action="store_true", help="print the folder for gt_aot_DIR")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, run: object, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(run=run)
        return added

    def add_folder(to: argparse.ArgumentParser) -> None:
        purpose = "the folder that holds pyproject.toml (default: this one)"
        to.add_argument("folder", nargs="?", default=Path(), type=Path, metavar="DIR", help=purpose)

    build = command("build", _build, "compile a project's stencils, in place or into a prefix")
    add_folder(build)
    option = build.add_argument
    option("-v", "--verbose", action="count", default=0, help="say why each stencil is lowered")
    option("-q", "--quiet", action="count", default=0, help="show only warnings and errors")
    option("--prefix", type=Path, metavar="P", help="install lib, include and share for hosts")
    option("--report", metavar="FILE", help="write what was done, as JSON")
    option("--depfile", metavar="FILE", help="write the sources, for Make or Ninja")
    option("--no-steps", action="store_true", help="leave out the steps, so as to record them")
    split = build.add_mutually_exclusive_group().add_argument
    split("--shard", metavar="I/N", help="put share I of N in the cache, and install nothing")
    split("--slurm", type=int, metavar="N", help="build in N Slurm jobs, and one that installs")
    option("--sbatch", action="append", default=[], metavar="OPTIONS", help="as in --sbatch='-A x'")
    option("--dry-run", action="store_true", help="with --slurm, print the jobs and submit none")

    add_folder(command("list", _list, "list the stencils that a build would compile"))

    show = command("show", _show, "print a stencil's signature, guards and code, or a step")
    show.add_argument("stencil", metavar="STENCIL", help="module:name, the name alone, or a step")
    purpose = "print instead its IR after each pass, and why the others did not apply"
    show.add_argument("--passes", action="store_true", help=purpose)
    add_folder(show)

    add_folder(command("doctor", _doctor, "check the tools, the cache and the project"))

    record = command("record", _record, "run a model, and note the stencils that it uses")
    purpose = "the folder that holds pyproject.toml (default: this one)"
    record.add_argument("--project", default=Path(), type=Path, metavar="DIR", help=purpose)
    purpose = "build each stencil as the run needs it, so that no JIT runs"
    record.add_argument("--compile", action="store_true", help=purpose)
    record.add_argument("command", nargs="+", metavar="COMMAND", help="as in: -- python run.py")

    cache = command("cache", _cache, "show or shrink the build cache")
    cache.add_argument("action", choices=["info", "prune"])
    cache.add_argument("--size", help="prune to this size, as in 500M or 0 (default: the limit)")
    return parser


def _print_cmakedir(chosen: argparse.Namespace) -> None:
    from gt_aot.engine.toolchain.cmake import CMAKE_DIR

    print(CMAKE_DIR)


def _build(chosen: argparse.Namespace) -> None:
    if chosen.slurm is None and (chosen.sbatch or chosen.dry_run):
        raise BuildError("--sbatch and --dry-run go with --slurm N.")
    project = Project.load(chosen.folder)
    if chosen.no_steps:
        project = project.without_steps()
    if chosen.slurm is not None:
        _build_with_slurm(project, chosen)
        return
    from gt_aot.engine import packaging
    from gt_aot.engine.build import build, build_shard
    from gt_aot.engine.outputs.install import InPackage, InPrefix
    from gt_aot.engine.parallel.batches import Shard

    sources: Mapping[Path, str] = {}
    if chosen.shard is not None:
        report = build_shard(project, Shard.parse(chosen.shard))
    else:
        packaging.warn_of_faults(project)
        project = packaging.with_dynamic_version(project)
        command = f"gt-aot build {shlex.quote(str(project.root))}"
        built = build(
            project,
            InPrefix(chosen.prefix.absolute())
            if chosen.prefix
            else InPackage(project.package_folder(), rebuild_command=command),
        )
        report, sources = built.report, built.sources
        if chosen.depfile:
            _write(Path(chosen.depfile), depfile.text(_make_target(chosen), sources))
    if chosen.report:
        _write(Path(chosen.report), report.as_json())
    if chosen.depfile and any(freshness.change_to(*source) for source in sources.items()):
        os.utime(_make_target(chosen), (1, 1))  # an edit during the build must still look newer
    messages.log.info(report.summary())


def _build_with_slurm(project: Project, chosen: argparse.Namespace) -> None:
    from gt_aot.engine.parallel.slurm import SlurmBuild

    try:
        options = [word for text in chosen.sbatch for word in shlex.split(text)]
    except ValueError as error:
        raise BuildError(f"--sbatch cannot be split into words: {error}.") from None
    outputs = {"--prefix": chosen.prefix, "--report": chosen.report, "--depfile": chosen.depfile}
    flags = ["-v"] * chosen.verbose + ["--no-steps"] * chosen.no_steps
    jobs = SlurmBuild(
        project.root,
        chosen.slurm,
        [sys.executable, "-m", "gt_aot", "build", str(project.root), *flags],
        [f"{option}={Path(path).absolute()}" for option, path in outputs.items() if path],
        options,
    )
    if chosen.dry_run:
        print(jobs.describe())
        return
    jobs.run()
    if chosen.depfile:  # the job, which may start in another folder, was given absolute paths
        file, target = Path(chosen.depfile), _make_target(chosen)
        rules = file.read_text(encoding="utf-8")
        _write(file, depfile.retargeted(rules, str(Path(target).absolute()), target))


def _list(chosen: argparse.Namespace) -> None:
    from gt_aot.engine import packaging
    from gt_aot.engine.build import find_stencils

    project = Project.load(chosen.folder)
    packaging.warn_of_faults(project)
    stencils = find_stencils(project)
    width = max(len(found.name) for found in stencils)
    for found in stencils:
        place = f"{os.path.relpath(found.stencil.file)}:{found.stencil.line}"
        print(f"{found.name:{width}}  {','.join(found.options.targets)}  {found.fp_mode}  {place}")


def _show(chosen: argparse.Namespace) -> None:
    from gt_aot.engine.build import find_stencils, link_one, lower_one, trace_one
    from gt_aot.engine.commands import listing, step_listing

    project = Project.load(chosen.folder)
    if chosen.stencil in dict(project.settings.steps):
        print(step_listing.of(link_one(project, chosen.stencil)))
        return
    stencils = find_stencils(project)
    meant = [each for each in stencils if chosen.stencil in (each.name, each.stencil.name)]
    if not meant:
        names = [name for each in stencils for name in (each.name, each.stencil.name)]
        cure = forms.suggestion(chosen.stencil, names) or " `gt-aot list` names them all."
        raise BuildError(f"there is no stencil {chosen.stencil}.{cure}")
    if len(meant) > 1:
        raise BuildError(f"{chosen.stencil} may be {' or '.join(each.name for each in meant)}.")
    (found,) = meant
    if chosen.passes:
        print(listing.heading(found), trace_one(project, found), sep="\n\n")
    else:
        print(listing.of(found, lower_one(project, found)))


def _doctor(chosen: argparse.Namespace) -> int:
    from gt_aot.engine.commands import doctor

    findings = doctor.examine(chosen.folder)
    for finding in findings:
        print(f"{'ok  ' if finding.is_fine else 'FAIL'}  {finding.subject:13}{finding.text}")
    return int(not all(finding.is_fine for finding in findings))


def _record(chosen: argparse.Namespace) -> int:
    from gt_aot.engine.recording import command

    return command.record(chosen.project, chosen.command, chosen.compile)


def _cache(chosen: argparse.Namespace) -> None:
    from gt_aot.engine.cache.store import KINDS, Cache, parse_size

    cache = Cache.from_environment()
    if chosen.action == "prune":
        removed = cache.prune(parse_size(chosen.size, "--size") if chosen.size else cache.limit)
        print(
            f"removed {len(removed)} entries, {sum(file.size for file in removed) / 2**20:.1f} MiB"
        )
        return
    counts, sizes = Counter[str](), Counter[str]()
    for file in cache.files():
        counts.update((file.kind, "total"))
        sizes.update({file.kind: file.size, "total": file.size})
    print(f"{cache.folder or 'no cache folder'}, limited to {cache.limit / 2**20:.0f} MiB")
    for kind in (*KINDS, "total"):
        print(f"  {kind:11}{counts[kind]:7} entries {sizes[kind] / 2**20:9.1f} MiB")


def _make_target(chosen: argparse.Namespace) -> str:
    return str(chosen.report or chosen.depfile)


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise BuildError(f"cannot write {path}: {error.strerror}.") from None
