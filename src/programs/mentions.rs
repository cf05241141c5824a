//! Finds the names in a command line that may be files, so that `tracked.rs` can make their digests
//! part of a trial's id.
//!
//! A word may be a whole script for `sh -c`, so each word is tokenised roughly as a shell would do
//! it. The search is generous: the caller checks on disk which of the names are files.

/// The words of a shell, and the programs, that only start the program which follows them.
const PREFIXES: [&str; 10] =
    ["do", "else", "env", "exec", "nice", "nohup", "taskset", "then", "time", "timeout"];

/// The names in a command line. Each list is in the order of first mention.
#[derive(Debug, Default, PartialEq)]
pub struct Mentions {
    /// The names that may be files which the command reads.
    pub inputs: Vec<String>,
    /// The names that are first met as the target of `>` or `tee`.
    pub outputs: Vec<String>,
    /// The modules that follow `python -m`.
    pub modules: Vec<String>,
    /// The folders that follow `cd`, or are listed in `PYTHONPATH=`.
    pub folders: Vec<String>,
    /// The first word of each simple command, after any variables and words such as `exec`.
    pub programs: Vec<String>,
}

/// How quotes inside a word are read. The command line is read once in each way.
#[derive(Clone, Copy, PartialEq)]
enum Quotes {
    /// Quotes make one name of several words.
    Join,
    /// Quotes hold a further script, or code in another language, and so only separate names.
    Separate,
}

enum ShellToken {
    Word(String),
    /// A word that a shell writes to.
    Output(String),
    /// `>`.
    Redirection,
    /// Ends a simple command, as `|` and `;` do.
    Break,
}

impl Mentions {
    /// Searches the command line `words`, whose first word is the program.
    pub fn of(words: &[String]) -> Self {
        let mut mentions = Self::default();
        for quotes in [Quotes::Join, Quotes::Separate] {
            let mut line = Vec::new();
            for (index, word) in words.iter().enumerate() {
                let word_tokens = tokens(word, quotes);
                // Taking an input for an output is the worse mistake, so outputs are recognised
                // only in a shell's script.
                match quotes == Quotes::Join && is_script(&words[..index]) {
                    true => line
                        .extend([ShellToken::Break].into_iter().chain(outputs_marked(word_tokens))),
                    false => line.extend(word_tokens),
                }
            }
            mentions.add_names(&line);
            if quotes == Quotes::Join {
                let commands = line.split(|token| matches!(token, ShellToken::Break));
                commands.for_each(|command| mentions.add_program(command));
            }
        }
        // A whole word may be a name too, even if it holds spaces or quotes.
        words.iter().for_each(|word| mentions.add_input(word));
        // The program itself is looked up on PATH, and is tracked separately.
        mentions.inputs.retain(|name| Some(name) != words.first());
        mentions
    }

    /// Searches a `script` for a shell.
    pub fn of_script(script: &str) -> Self {
        Self::of(&["sh", "-c", script].map(str::to_owned))
    }

    /// Sorts the words among `tokens` into inputs, outputs, modules and folders.
    fn add_names(&mut self, tokens: &[ShellToken]) {
        let mut is_in_python_command = false;
        for (index, token) in tokens.iter().enumerate() {
            let word = match token {
                ShellToken::Word(word) => word,
                ShellToken::Output(name) => {
                    self.add_output(name);
                    continue;
                }
                ShellToken::Redirection => continue,
                ShellToken::Break => {
                    is_in_python_command = false;
                    continue;
                }
            };
            match index.checked_sub(1).map(|before| &tokens[before]) {
                Some(ShellToken::Word(before)) if before == "cd" => {
                    push_new(&mut self.folders, word)
                }
                Some(ShellToken::Word(before))
                    if is_in_python_command && is_module_switch(before) =>
                {
                    push_new(&mut self.modules, word);
                }
                _ => self.add_input(word),
            }
            if let Some(module) = word.strip_prefix("-m").filter(|_| is_in_python_command) {
                push_new(&mut self.modules, module);
            }
            for folder in word.strip_prefix("PYTHONPATH=").into_iter().flat_map(|v| v.split(':')) {
                push_new(&mut self.folders, folder);
            }
            let program = file_name_of(word);
            is_in_python_command |= program.starts_with("python") || program.starts_with("pypy");
        }
    }

    fn add_program(&mut self, command: &[ShellToken]) {
        let mut words = command.iter().filter_map(|token| match token {
            ShellToken::Word(word) => Some(word),
            _ => None,
        });
        let is_before_program = |word: &&String| {
            let is_option_or_number = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
            word.contains('=') || is_option_or_number || PREFIXES.contains(&file_name_of(word))
        };
        if let Some(program) = words.find(|word| !is_before_program(word)) {
            push_new(&mut self.programs, program);
        }
    }

    /// Adds `word` and its parts, since a name may follow `--option=` or `@`, or be one of a list.
    fn add_input(&mut self, word: &str) {
        let value = word.split_once('=').map(|(_, value)| value);
        for name in [word].into_iter().chain(value).chain(word.split(['=', ',', ':', '@'])) {
            if !self.outputs.iter().any(|output| is_same_name(output, name)) {
                push_new(&mut self.inputs, name);
            }
        }
    }

    /// Adds `name` as an output, unless the command may have read it before.
    fn add_output(&mut self, name: &str) {
        if !self.inputs.iter().any(|input| is_same_name(input, name)) {
            push_new(&mut self.outputs, name);
        }
    }
}

fn file_name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether the word that follows `before` is a shell's script, as after `sh -c` or `bash -ec`.
fn is_script(before: &[String]) -> bool {
    let is_shell =
        |word: &String| ["sh", "bash", "dash", "ksh", "zsh"].contains(&file_name_of(word));
    let takes_script =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
    // Options are skipped to find the program, and so is the value in `bash -o pipefail -c`.
    let program = before.iter().rfind(|word| !word.starts_with('-') && *word != "pipefail");
    before.last().is_some_and(takes_script) && program.is_some_and(is_shell)
}

/// Marks the targets of `>` and the arguments of `tee` in a script as outputs.
fn outputs_marked(script: Vec<ShellToken>) -> Vec<ShellToken> {
    let (mut marked, mut in_tee) = (Vec::new(), false);
    for token in script {
        let starts_command = matches!(marked.last(), None | Some(ShellToken::Break));
        let is_target = matches!(marked.last(), Some(ShellToken::Redirection));
        marked.push(match token {
            ShellToken::Word(word) if starts_command => {
                in_tee = file_name_of(&word) == "tee";
                ShellToken::Word(word)
            }
            ShellToken::Word(word) if is_target || in_tee => ShellToken::Output(word),
            other => other,
        });
    }
    marked
}

pub fn is_same_name(a: &str, b: &str) -> bool {
    a.trim_start_matches("./") == b.trim_start_matches("./")
}

/// Whether `word` is Python's `-m`, perhaps after other one-letter switches as in `-um`.
fn is_module_switch(word: &str) -> bool {
    let letters = word.strip_prefix('-').and_then(|letters| letters.strip_suffix('m'));
    letters.is_some_and(|letters| letters.chars().all(|letter| "bBEIOqsSu".contains(letter)))
}

/// Adds `name` unless it is empty or known. A name with a NUL is skipped too: the NUL stands for a
/// placeholder that differs from trial to trial.
fn push_new(names: &mut Vec<String>, name: &str) {
    if !name.is_empty() && !name.contains('\0') && !names.iter().any(|known| known == name) {
        names.push(name.to_owned());
    }
}

/// Splits `script` into words and operators.
fn tokens(script: &str, quotes: Quotes) -> Vec<ShellToken> {
    let (mut tokens, mut word, mut open_quote) = (Vec::new(), String::new(), None);
    // The added space ends the last word.
    let mut characters = script.chars().chain([' ']);
    while let Some(character) = characters.next() {
        // The arms that do not `continue` end the current word, and may give an operator to follow
        // it.
        let separator = match character {
            _ if open_quote == Some(character) => {
                open_quote = None;
                continue;
            }
            '"' | '\'' if quotes == Quotes::Join && open_quote.is_none() => {
                open_quote = Some(character);
                continue;
            }
            '\\' if open_quote.is_none() => {
                word.extend(characters.next());
                continue;
            }
            '>' if open_quote.is_none() => Some(ShellToken::Redirection),
            '|' | '&' | ';' | '(' | ')' | '`' | '<' | '\n' if open_quote.is_none() => {
                Some(ShellToken::Break)
            }
            ' ' | '\t' | '"' | '\'' if open_quote.is_none() => None,
            _ => {
                word.push(character);
                continue;
            }
        };
        if !word.is_empty() {
            tokens.push(ShellToken::Word(std::mem::take(&mut word)));
        }
        tokens.extend(separator);
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::Mentions;

    fn of(line: &str) -> Mentions {
        Mentions::of(&shlex::split(line).unwrap())
    }

    #[test]
    fn a_name_is_found_beside_any_operator() {
        let lines = [
            "sh -c 'cat <d.txt'",
            "sh -c 'cat d.txt|tail -1'",
            "sh -c 'true&&cat d.txt&&true'",
            "sh -c 'echo \"$(cat d.txt)\"'",
            "sh -c 'echo `cat d.txt`'",
            "sh -c 'cat d.txt>log'",
            "sh -c 'cat d.txt; echo 1 > d.txt'",
            "solve --data=a.txt,d.txt",
            "solve @d.txt",
            "sh -c 'cat $1 | tee log' _ d.txt",
            "sh -c 'grep \">\" d.txt'",
            "sh -c 'solve --mode tee d.txt'",
            "sh s.sh --tag '<cost>' d.txt",
            "sh s.sh --mode tee --in d.txt",
            "sh s.sh -c 'x>d.txt'",
            "python3 -c 'print(open(\"d.txt\").read())'",
        ];
        for line in lines {
            assert!(of(line).inputs.contains(&"d.txt".to_owned()), "{line}");
        }
        for line in ["sh -c 'cat <\"my d.txt\"'", r"sh -c 'cat my\ d.txt'", "go '--in=my d.txt'"] {
            assert!(of(line).inputs.contains(&"my d.txt".to_owned()), "{line}");
        }
    }

    #[test]
    fn what_is_written_first_is_no_input() {
        let scripts =
            ["go >log", "go 2>> log", "go &>log", "go | tee -a log", "go > log; tail -1 ./log"];
        for script in scripts {
            let mentions = of(&format!("sh -c '{script}'"));
            assert!(mentions.outputs.contains(&"log".to_owned()), "{script}");
            assert!(!mentions.inputs.iter().any(|name| ["log", "./log"].contains(&&**name)));
        }
    }

    #[test]
    fn programs_are_told_from_their_arguments() {
        let mentions = of("sh -c 'X=1 taskset -c 0 a b | c > d; python3 e'");
        assert_eq!(mentions.programs, ["sh", "a", "c", "python3"]);
    }

    #[test]
    fn only_python_has_modules() {
        for line in ["python3 -m a.b", "bin/python -u -ma.b", "sh -c 'python3.11 -um a.b|cat'"] {
            assert_eq!(of(line).modules, ["a.b"], "{line}");
        }
        assert!(of("solve -m greedy").modules.is_empty());
        assert_eq!(of("sh -c 'cd a; PYTHONPATH=b:c python -m d'").folders, ["a", "b", "c"]);
    }
}
