# Completion of cdg for bash. See cdg completion --help.
_cdg() {
  # Bash breaks words at colons and equals signs, so join again what no space parts.
  local line=${COMP_LINE:0:COMP_POINT} words=() word i
  for ((i = 0; i <= COMP_CWORD; i++)); do
    [[ $i -gt 0 && $line != [[:space:]]* ]] || words+=("")
    line=${line#"${line%%[![:space:]]*}"}
    word=${line:0:${#COMP_WORDS[i]}}
    line=${line:${#word}}
    words[${#words[@]} - 1]+=$word
  done
  local last=${words[${#words[@]} - 1]} args=() files=
  local head=${last%"$2"}
  for word in "${words[@]:1}"; do args+=("--word=$word"); done

  COMPREPLY=()
  while IFS= read -r word; do
    if [[ $word == /* ]]; then files=yes; else COMPREPLY+=("${word#"$head"}"); fi
  done < <("${1/#\~/$HOME}" completion bash "${args[@]}" 2>/dev/null)

  if [[ $files && ${#COMPREPLY[@]} -eq 0 ]]; then
    compopt -o default 2>/dev/null
  elif [[ $files && $head != *: ]]; then
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$2")
  fi
  [[ ${#COMPREPLY[@]} -ne 1 || ${COMPREPLY[0]} != *[:=] ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -F _cdg cdg
