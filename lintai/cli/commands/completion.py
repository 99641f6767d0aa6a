"""`lintai completion`. Each script passes the typed words to `tab_completion.py`.

typer's own scripts are not used. In bash they cannot complete `--option=value`. In zsh they read
each description, which here is stored text, as rich markup and then pass it to `eval`.
"""

from typing import Annotated, Literal

import typer

from lintai.cli import COMPLETING

# bash also splits words at `=` and `:`, and replaces only the last piece. So the script joins the
# pieces again, and removes the earlier pieces from the start of each candidate.
_BASH = r"""
_lintai() {
    local line=${COMP_LINE:0:COMP_POINT} words=() word rest at
    for ((at = 0; at <= COMP_CWORD; at++)); do
        rest=${line#"${line%%[![:space:]]*}"}
        word=${COMP_WORDS[at]}
        ((at == COMP_CWORD)) && word=$rest
        if ((at > 0)) && [[ $rest == "$line" ]]; then
            words[${#words[@]} - 1]+=$word
        else
            words+=("$word")
        fi
        line=${rest#"$word"}
    done
    local before=${words[${#words[@]} - 1]%"$2"} IFS=$'\t'
    COMPREPLY=()
    while read -r word rest; do
        case $word in
            :files) compopt -o default 2>/dev/null ;;
            :folders) compopt -o dirnames 2>/dev/null ;;
            *) COMPREPLY+=("${word#"$before"}") ;;
        esac
    done < <(VARIABLE=1 "${1/#\~/$HOME}" "${words[@]:1}" 2>/dev/null </dev/null)
}
complete -F _lintai lintai lint-ai
"""
_ZSH = r"""
_lintai() {
    local -a found
    found=(${(f)"$(VARIABLE=1 ${~words[1]} "${(@)words[2,CURRENT]}" 2>/dev/null </dev/null)"})
    case $found[1] in
        :files) compset -P '--*='; _files ;;
        :folders) compset -P '--*='; _files -/ ;;
        *) found=(${${found//:/\\:}/$'\t'/:}); _describe lintai found ;;
    esac
}
compdef _lintai lintai lint-ai
"""
_FISH = r"""
function __lintai
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    set -l found (VARIABLE=1 $words "$last" 2>/dev/null </dev/null)
    switch "$found[1]"
        case :files
            complete -C "__lintai_has_no_rules $last"
        case :folders
            __fish_complete_directories "$last"
        case '*'
            string join \n -- $found
    end
end
complete -c lintai -c lint-ai -f -a '(__lintai)'
"""


def completion(shell: Annotated[Literal["bash", "zsh", "fish"], typer.Argument()]) -> None:
    """Print a shell's Tab completion script. It completes commands, options, paths, settings and
    the ids of memories and recordings.

    Examples:
      eval "$(lintai completion bash)"  # in ~/.bashrc
      eval "$(lintai completion zsh)"   # in ~/.zshrc, after compinit
      lintai completion fish | source   # in config.fish
    """
    script = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}[shell]
    print(script.replace("VARIABLE", COMPLETING).strip())
