#compdef cdg
# Completion of cdg for zsh. See cdg completion --help.
_cdg() {
  local -a typed lines
  local word files ret=1
  typed=("${(@Q)words[2,CURRENT-1]}" "$PREFIX")
  lines=(${(f)"$(${~words[1]} completion zsh "${(@)typed/#/--word=}" 2>/dev/null)"})
  for word in $lines; do
    case $word in
      /*) files=$word ;;
      *[:=]) compadd -Q -S '' -- $word && ret=0 ;;
      *) compadd -Q -- $word && ret=0 ;;
    esac
  done
  if [[ -n $files ]]; then
    compset -p $((${#files} - 1))
    _files && ret=0
  fi
  return ret
}
if [[ $funcstack[1] == _cdg ]]; then _cdg "$@"; else compdef _cdg cdg; fi
