"""Follows a guide of docs/guides/ as its reader would, against the real programs.

In a `console` block, each line that begins with `$ ` is run, and must print the lines below it.
There `…` stands for any text, and times, scores and the like may differ. Comments say the rest:

    <!-- keeps running -->     The next block's command is left running once it has printed that.
    <!-- Ctrl-C: PROGRAM -->   Stops such a command.
    <!-- file: NAME -->        The next block is saved under this name.
    <!-- meanwhile: LINE -->   A shell line for what happens off the page, such as a visit.
    <!-- wait until: LINE -->  A shell line that is repeated until it succeeds.
    <!-- not run: WHY -->      The next block cannot be run in a test.
"""

import contextlib
import re
import signal
import subprocess
from dataclasses import dataclass

from harness import eventually

COMMENT_OR_BLOCK = re.compile(
    r"^ *<!-- ([^:\n]+?)(?:: ([^\n]+))? -->$|^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL
)
BLOCK_MARKS = {"keeps running", "file", "not run"}
NOT_COMMANDS = {"crontab"}

EVENT_OR_KEY_ID = r"\b[0-9a-f]{16}\b"
MAY_DIFFER = [
    EVENT_OR_KEY_ID,
    r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)",
    r"\b0\.\d{2,3}\b",
    r"\b\d+ (?:ms|bytes|pixels|frames a second)\b",
    r"\brevision \d+",
    r" +",
]
# What `lintel-door check` rightly says on a busy machine.
TOO_SLOW = re.compile(r"^WRONG (camera +\d+ frames .*?\.|delay +Frames .*?\.) .*", re.MULTILINE)


@dataclass
class Step:
    kind: str  # "run", or a comment's words.
    argument: str
    text: str = ""  # What a command prints, or a file holds.


def steps_of(guide):
    mark = argument = None
    for comment, value, language, block in COMMENT_OR_BLOCK.findall(guide):
        if comment:
            assert not mark, f"no block follows <!-- {mark} -->"
            if comment in BLOCK_MARKS:
                mark, argument = comment, value
            else:
                yield Step(comment, value)
            continue
        if mark in ("file", "not run"):
            assert argument, f"<!-- {mark} --> needs a name or a reason"
            yield Step(mark, argument, block)
        elif language not in NOT_COMMANDS:
            assert language == "console" and block[:2] == "$ ", f"neither run nor marked:\n{block}"
            for command in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                line, _, printed = command.partition("\n")
                yield Step(mark or "run", line, printed)
        mark = None


def pattern_of(shown):
    """A regular expression for what a guide shows. It has a group for each id."""

    def of_part(part):
        if part == "…":
            return ".*?"
        kind = next((kind for kind in MAY_DIFFER if re.fullmatch(kind, part)), re.escape(part))
        return f"({kind})" if kind == EVENT_OR_KEY_ID else kind

    parts = re.split(f"(…|{'|'.join(MAY_DIFFER)})", shown.strip())
    return re.compile("".join(map(of_part, parts)), re.DOTALL)


class Reader(contextlib.ExitStack):
    """`stand_ins` gives the real address for each of the guides'. Leaving it stops whatever
    is still running."""

    def __init__(self, folder, env, stand_ins):
        super().__init__()
        self.folder, self.env, self.stand_ins, self.running = folder, env, dict(stand_ins), {}

    def follow(self, guide):
        actions = {
            "run": self.run,
            "keeps running": self.start,
            "Ctrl-C": lambda program, _: self.interrupt(program),
            "file": lambda name, text: (self.folder / name).write_text(text),
            "meanwhile": lambda line, _: self.shell(line).check_returncode(),
            "wait until": lambda line, _: eventually(lambda: self.shell(line).returncode == 0),
            "not run": lambda *_: None,
        }
        for step in steps_of(guide):
            if step.kind != "not run":
                step.argument, step.text = self.made_real(step.argument), self.made_real(step.text)
            actions[step.kind](step.argument, step.text)

    def made_real(self, text):
        for shown, real in self.stand_ins.items():
            text = text.replace(shown, real)
        hosts = re.findall(r"(?:://|server[ =]+)([\w-]+\.[\w.]+)", text)
        assert set(hosts) <= {"127.0.0.1"}, f"this address needs a stand-in on loopback: {text}"
        return text

    def spawn(self, line, output):
        return subprocess.Popen(
            # Tests that were started in the background would pass on an ignored Ctrl-C.
            ["env", "--default-signal=INT", "bash", "-euo", "pipefail", "-c", line],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def shell(self, line):
        with self.spawn(line, subprocess.PIPE) as process:
            try:
                printed, _ = process.communicate(timeout=120)
            finally:
                process.kill()
        return subprocess.CompletedProcess(line, process.returncode, printed)

    def run(self, line, shown):
        done = self.shell(line)
        found = pattern_of(shown).fullmatch(TOO_SLOW.sub(r"ok \1", done.stdout.strip()))
        assert found, f"$ {line}\nprinted:\n{done.stdout}\nbut the guide shows:\n{shown}"
        # A refusal at the door exits with 1, and says so.
        assert done.returncode in ((0, 1) if shown else (0,)), f"$ {line}\n{done.stdout}"
        self.stand_ins |= zip(re.findall(EVENT_OR_KEY_ID, shown), found.groups(), strict=True)

    def start(self, line, shown):
        program = line.split()[0]
        assert program not in self.running
        log = self.folder / f"{program}.log"
        with log.open("w") as output:
            process = self.running[program] = self.spawn(f"exec {line}", output)
        self.callback(process.wait)
        self.callback(process.kill)
        pattern = pattern_of(shown)
        with contextlib.suppress(AssertionError):
            eventually(lambda: pattern.match(log.read_text()) or process.poll() is not None, 90)
        assert pattern.match(log.read_text()), f"$ {line}\nprinted:\n{log.read_text()}"

    def interrupt(self, program):
        process = self.running.pop(program)
        assert process.poll() is None, (self.folder / f"{program}.log").read_text()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) in (0, -signal.SIGINT)
