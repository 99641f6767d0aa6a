"""Classifies a step of a command line by its program and arguments."""

import posixpath

from lintai.capture.shell.splitting import Step
from lintai_projections.language.patterns import lazy_pattern


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These programs only read. When one fails, it has usually just found nothing.
_READ_ONLY = _names(
    """[ [[ ack ag awk basename bat cat cmp column command cut date df diff dirname du echo egrep fd
    fgrep file find grep head jq less ls lsof nl od pgrep printenv printf ps pwd readlink realpath
    rg sed sleep sort stat tail tee test tr tree true type uniq wc whereis which xxd yq"""
)
_READ_ONLY_GIT = _names(
    """blame cat-file check-ignore config describe diff for-each-ref grep log ls-files ls-tree
    merge-base reflog rev-list rev-parse show show-ref status"""
)
# Programs that build, test or lint, whatever their arguments are.
_CHECKERS = _names(
    """actionlint ava basedpyright bats behave biome black clang-format clang-tidy ctest eslint
    flake8 gofmt gofumpt goimports golangci-lint gotestsum govulncheck hadolint isort jest ktlint
    luacheck markdownlint markdownlint-cli2 mocha msbuild mypy ninja nox oxlint pest php-cs-fixer
    phpcs phpstan phpunit pre-commit prettier psalm pylint pyright pytest rspec rubocop ruff rustfmt
    shellcheck staticcheck stylelint svelte-check swiftlint tflint tox tsc unittest vitest vue-tsc
    webpack xcodebuild yamllint"""
)
# Programs whose first argument says what to do.
_RUNNERS = _names(
    """astro bazel bazelisk buf bun cabal cargo composer cypress dart deno docker dotnet dune
    flutter go hatch helm jekyll lein manage.py artisan meson mise mix mkdocs next ng nix npm nuxt
    nx pdm pixi playwright pnpm poe poetry rails stack swift terraform turbo uv vite yarn zig"""
)
# Programs that take several goals, and with none build the default one.
_MAKERS = _names("ant gmake gradle gradlew hugo just make mvn mvnw rake sbt task")
_GOAL = lazy_pattern(
    r"(?:[\w-]*:)*(?:build|compile|assemble|package|all|tests?|nextest|spec|e2e|coverage|lint|vet"
    r"|clippy|analyze|credo|check|verify|validate|type-?check|fmt|format)(?![a-z])"
)
_FORMATS = lazy_pattern(r"\b(?:fmt|format|gofmt|gofumpt|goimports|prettier|black|isort|rustfmt)\b")
_SCRIPT = lazy_pattern(r"(?:run[-_]?)?(?:build|tests?|lint|check|ci|verify)(?:[-_]\w+)?(?:\.\w+)?")
# Words that only start the program that follows them.
_LAUNCHER = lazy_pattern(
    r"""(?x) (?: (?: sudo|env|nice|npx|bunx|uvx|xvfb-run|(?:ba|z)?sh|php|g?timeout[ ]\d\w*
                   | \S*python[\d.]*(?:[ ]-m)? | (?:uv|poetry|pipenv|pipx|coverage)[ ]run
                   | (?:bundle|pnpm|npm|yarn|mise)[ ](?:exec|dlx|x)
                   | docker[ -]compose[ ](?:run|exec)(?:[ ]-\S+)*[ ]\S+ )
                 (?:[ ](?:(?:--with|--extra|--group)[ ]\S+|-\S*|\w+=\S*))*+ [ ] )*+"""
)
_TAKES_A_VALUE = _names(
    "-C -F -f -w -p -pl --filter --dir --cwd --prefix --workspace workspace --source --environment"
)
_NOT_A_RUN = _names(
    """--help -h --version version help --watch --dry-run --list --collect-only install uninstall
    --init linters cache config"""
)
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")


def git_arguments(step: Step) -> list[str]:
    """Returns git's arguments from the subcommand on, or [] if the step does not run git."""
    words = step.words[1:] if step.program == "git" else []
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in _GIT_OPTIONS_WITH_VALUE else 1 :]
    return words


def is_read_only(step: Step) -> bool:
    if arguments := git_arguments(step):
        return arguments[0] in _READ_ONLY_GIT
    return not step.words or step.program in _READ_ONLY


def prepares(step: Step) -> bool:
    """Whether the step sets up the shell for the steps after it."""
    return step.program in ("export", "source", ".")


def shows_ci_log(step: Step) -> bool:
    return step.words[:3] == ["glab", "ci", "trace"] or (
        step.words[:3] == ["gh", "run", "view"] and "--log-failed" in step.words
    )


def formats(step: Step) -> bool:
    return bool(_FORMATS.search(step.text))


def is_check(step: Step) -> bool:
    """Whether the step builds, tests or lints."""
    line = " ".join(step.words[:20])
    launcher = _LAUNCHER.match(line)
    words = line[launcher.end() if launcher else 0 :].split()
    if not words or not _NOT_A_RUN.isdisjoint(words):
        return False
    program, operands = posixpath.basename(words[0]), _operands(words[1:])
    if program in _CHECKERS:
        return True
    if program in _MAKERS:
        return any(map(_GOAL.match, operands)) if operands else program in ("make", "hugo")
    if program in _RUNNERS:
        if operands[:1] in (["run"], ["task"], ["compose"]) and program not in ("go", "cargo"):
            operands = operands[1:]
        return bool(operands and (_GOAL.match(operands[0]) or operands[0] in _CHECKERS))
    if program == "cmake":
        return "--build" in words
    if program == "node":
        return "--test" in words
    return ("/" in words[0] or "." in program) and bool(_SCRIPT.fullmatch(program))


def _operands(words: list[str]) -> list[str]:
    pairs = zip(["", *words], words, strict=False)
    return [
        word
        for before, word in pairs
        if word[0] not in "-+" and "=" not in word and _TAKES_A_VALUE.isdisjoint((before, word))
    ]
