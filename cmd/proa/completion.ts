import { Argument, type Command } from "commander";
import { print } from "./print.ts";

/** Each asks proa at every tab, so it stays right after an upgrade. With no answer the shell offers files. */
const SCRIPTS = {
  bash: `_proa() {
  mapfile -t COMPREPLY < <("\${COMP_WORDS[0]}" __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _proa proa`,
  zsh: `#compdef proa
_proa() {
  local -a found
  found=(\${(f)"$("\${words[1]}" __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( \${#found} )); then compadd -a found; else _files; fi
}
if [[ \${funcstack[1]} == _proa ]]; then _proa "$@"; else compdef _proa proa; fi`,
  fish: `function __proa_complete
  set -l word (commandline -ct)
  proa __complete (commandline -opc)[2..] "$word" 2>/dev/null | string match -r '.+'; or __fish_complete_path "$word"
end
complete -c proa -f -a '(__proa_complete)'`,
};

export function addCompletion(program: Command): void {
  program
    .command("completion")
    .description("print a shell's completion, as in: source <(proa completion bash)")
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => print(SCRIPTS[shell]));
  const complete = program.command("__complete", { hidden: true }).argument("[word...]");
  complete.parseOptions = (args) => ({ operands: args, unknown: [] });
  complete.action(async (words: string[]) => {
    const found = candidatesFor(program, words.slice(0, -1), words.at(-1) ?? "");
    if (found.length > 0) await print(found.join("\n"));
  });
}

function candidatesFor(program: Command, before: string[], begun: string): string[] {
  const command = before.reduce(
    (parent, word) => parent.commands.find((it) => [it.name(), ...it.aliases()].includes(word)) ?? parent,
    program,
  );
  const help = command.createHelp();
  const awaiting = command.options.find((it) => it.required && [it.short, it.long].includes(before.at(-1) ?? ""));
  const flags = help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  const words = [
    ...help.visibleCommands(command).map((it) => it.name()),
    ...command.registeredArguments.flatMap(({ argChoices }) => argChoices ?? []),
  ];
  const all = awaiting ? (awaiting.argChoices ?? []) : begun.startsWith("-") ? flags : words;
  return all.filter((it) => it.startsWith(begun));
}
