"""The command line. The options' flags come from their one definition."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jobtrail import __version__
from jobtrail.model.options import OPTIONS, Option, options_for

_EXIT_CODES = """\
exit codes:
  0 succeeded, 1 failed, 2 bad settings or manifest, 3 stuck, 4 timed out, 5 gone,
  6 cluster unreachable or access denied, 128 + signal interrupted"""
_EXAMPLES = {
    "run": {
        "jobtrail run -f job.yaml": "submit it, show its log, and exit with its verdict",
        "helm template . | jobtrail run -f -": "apply the other objects first",
        "jobtrail run --from cronjob/nightly": "run a CronJob now",
        "jobtrail run --image busybox -- date": "run one command",
        "jobtrail run --image bash --script a.sh": "run a script",
    },
    "wait": {
        "jobtrail wait migrate": "follow a Job that something else created",
        "jobtrail wait -l app=etl --timeout 1h": "follow every Job with a label",
    },
    "explain": {
        "jobtrail explain": "list the workloads that need attention",
        "jobtrail explain job/migrate": "say why one is not running, or why it failed",
        "jobtrail explain cronjob/nightly": "the same for a CronJob's latest run",
    },
    "completion": {'eval "$(jobtrail completion bash)"': "complete commands and flags in this shell"},
}
_SHELLS = ("bash", "zsh", "fish")


class _Parser(argparse.ArgumentParser):
    examples: Mapping[str, str] = {}

    def format_help(self) -> str:
        lines = [f"  {command:<40}# {what}" for command, what in self.examples.items()]
        return "\n".join(["examples:", *lines, "", super().format_help()])


def flag(option: str) -> str:
    return "--input" if option == "inputs" else "--" + option.replace("_", "-")


def parse(argv: Sequence[str] | None) -> dict[str, Any]:
    """What follows `run ... --` is the command to run, as with kubectl. It is returned as `words`."""
    arguments, words = list(sys.argv[1:] if argv is None else argv), []
    if "--" in arguments and "run" in arguments[: (end := arguments.index("--"))]:
        arguments, words = arguments[:end], arguments[end + 1 :]
    root = parser()
    known, others = root.parse_known_args(arguments)
    given = vars(known) | {"words": words}
    if given["command"] == "wait":  # argparse takes only the names that come before the first flag
        given["name"] += words + [each for each in others if not each.startswith("-")]
        others = [each for each in others if each.startswith("-")]
    if others:
        hint = "; put -- before a command" if given["command"] == "run" and others[0][:1] != "-" else ""
        root.error(f"unrecognized arguments: {' '.join(others)}{hint}")
    return given


def parser() -> argparse.ArgumentParser:
    shared: dict[str, Any] = {"epilog": _EXIT_CODES, "formatter_class": argparse.RawDescriptionHelpFormatter}
    description = "Run or wait for a Kubernetes Job: its verdict, every line once, and never in silence."
    root = _Parser(prog="jobtrail", usage="jobtrail COMMAND [options]", description=description, **shared)
    root.examples = {command: what for each in _EXAMPLES.values() for command, what in each.items()}
    root.add_argument("--version", action="version", version=f"jobtrail {__version__}")
    _add_common(root)
    commands = root.add_subparsers(dest="command", required=True, prog="jobtrail")

    def command(name: str, summary: str, usage: str) -> argparse.ArgumentParser:
        usage = f"jobtrail {name} {usage}"
        sub = commands.add_parser(
            name, help=summary, description=summary, usage=usage, allow_abbrev=False, **shared
        )
        sub.examples = _EXAMPLES[name]
        return sub

    run = command(
        "run",
        "Submit a workload, follow it, and clean up.",
        "(-f FILE | --from KIND/NAME | --image IMAGE) [options] [-- COMMAND...]",
    )
    _add_sources(run)
    wait = command(
        "wait", "Follow workloads until they end.", "([KIND/]NAME... | -l SELECTOR | --all) [options]"
    )
    wait.add_argument("name", metavar="[KIND/]NAME", nargs="*", help="cronjob/NAME means its latest run.")
    wait.add_argument(
        "--all", action="store_true", help="Follow every workload of the kind in the namespace."
    )
    explain = command("explain", "Say once what state a workload is in, and why.", "[[KIND/]NAME] [options]")
    explain.add_argument(
        "name",
        metavar="[KIND/]NAME",
        nargs="?",
        help="A workload, a pod or cronjob/NAME. By default, all that need attention.",
    )
    explaining = {name: OPTIONS[name] for name in ("kind", "selector", "main_container", "rules", "kinds")}
    for sub, options in ((run, options_for("run")), (wait, options_for("wait")), (explain, explaining)):
        _add_options(sub, options)
        _add_common(sub)
    for sub in (run, wait):
        text = "Also write a file for each container run there, and outcome.json."
        sub.add_argument("--log-dir", metavar="DIR", help=text)
    completion = command("completion", "Print a script that completes commands and flags.", "SHELL")
    completion.add_argument("shell", choices=_SHELLS)
    return root


def completion_script(shell: str) -> str:
    import shtab  # only this command needs it

    root = parser()
    paths = {"FILE": shtab.FILE, "DIR": shtab.DIRECTORY}
    for action in _every_action(root):
        if action.metavar in paths:
            vars(action)["complete"] = paths[str(action.metavar)]
    return shtab.complete(root, shell)


def _every_action(parent: argparse.ArgumentParser) -> Iterator[argparse.Action]:
    for action in parent._actions:
        yield action
        for sub in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from _every_action(sub)


def _add_sources(run: argparse.ArgumentParser) -> None:
    source = run.add_mutually_exclusive_group(required=True)
    text = "A manifest, or a folder of them; - is standard input. It may be repeated."
    source.add_argument("-f", "--filename", action="append", metavar="FILE", help=text)
    text = "cronjob/NAME runs that CronJob now, and job/NAME runs a copy of that Job."
    source.add_argument("--from", metavar="KIND/NAME", help=text)
    source.add_argument("--image", help="Run this image once, as a Job.")
    text = "Run this file, by its #! line or else with sh. The words after -- are its arguments."
    run.add_argument("--script", metavar="FILE", help=text)
    text = "Put this file in the folder $JOBTRAIL_INPUTS. It may be repeated."
    run.add_argument(flag("inputs"), dest="inputs", action="append", metavar="FILE", help=text)
    run.add_argument("--cpu", metavar="CORES", help="The main container's request and limit, such as 500m.")
    run.add_argument("--memory", metavar="SIZE", help="The main container's request and limit, such as 2Gi.")
    run.add_argument("--service-account", metavar="NAME", help="The one that the pod runs as.")
    run.add_argument(
        "--run-id", metavar="ID", help="While its Job exists, the same id reattaches and starts no twin."
    )
    text = "Submit it, print the name to wait for, and stop."
    run.add_argument("--detach", action="store_true", help=text)
    run.add_argument(
        "--dry-run", action="store_true", help="Print what would be sent, have the server check it, and stop."
    )


def _add_options(sub: argparse.ArgumentParser, options: Mapping[str, Option]) -> None:
    for name, option in options.items():
        flags = filter(None, (option.short, flag(name)))
        if option.value.annotation == "bool":
            sub.add_argument(*flags, action=argparse.BooleanOptionalAction, help=option.description)
        else:
            action = "append" if isinstance(option.default, tuple) else "store"
            sub.add_argument(*flags, action=action, metavar=option.value.metavar, help=option.description)


def _add_common(target: argparse.ArgumentParser) -> None:
    """As with kubectl, these may come before or after the command."""
    group = target.add_argument_group("cluster and output", argument_default=argparse.SUPPRESS)
    group.add_argument("-n", "--namespace", help="By default, the context's.")
    group.add_argument("--kubeconfig", metavar="FILE", help="By default $KUBECONFIG, then ~/.kube/config.")
    for name in ("context", "cluster", "user"):
        group.add_argument(flag(name), metavar="NAME", help=f"The kubeconfig's {name} to use.")
    group.add_argument("-s", "--server", metavar="URL", help="The API server.")
    group.add_argument("--token-file", metavar="FILE", help="A bearer token; or set $JOBTRAIL_TOKEN.")
    group.add_argument("--certificate-authority", metavar="FILE", help="The CA of the API server.")
    group.add_argument("--insecure-skip-tls-verify", action="store_true", help="Trust any certificate.")
    group.add_argument(
        "-o", "--output", choices=("text", "json"), help="json: one update a line, all on stdout."
    )
    group.add_argument(
        "--debug", action="store_true", help="Log each request, and each container taken or skipped."
    )
