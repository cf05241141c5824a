//! Reads and writes SAT formulas as DIMACS CNF files: the header `p cnf VARIABLES CLAUSES`, then
//! the literals of each clause, ended by 0.

use super::super::scanner::{Scanner, shown};
use super::super::solutions::words;
use super::{MOST_VARIABLES, Sat, literal_of};
use crate::InstanceFile;

const MOST_CLAUSES: usize = 100_000_000;

/// Parses a CNF file. It accepts common departures from the format, such as comments between the
/// clauses, and marks such a formula `is_irregular`, since external programs may not accept them.
pub fn read(file: &InstanceFile<'_>) -> Result<Sat, String> {
    let text = file.text()?;
    let mut scanner = Scanner::new(&text);
    let header = loop {
        match scanner.line() {
            Some(line) if line.starts_with('c') => {}
            Some(line) => break line,
            None => return Err("it has no header; add `p cnf VARIABLES CLAUSES`".into()),
        }
    };
    let CnfHeader { variables, clauses: announced } = read_header(header, &scanner)?;
    let mut sat = Sat::new(variables);
    // A strict file has single spaces in its header, is plain ASCII, and ends with a line break.
    sat.is_irregular = header != format!("p cnf {variables} {announced}")
        || file.bytes() != text.as_bytes()
        || !text.is_ascii()
        || !text.ends_with('\n');
    let (mut clause, mut listed) = (Vec::new(), 0);
    while let Some(line) = scanner.line() {
        sat.is_irregular |= line.starts_with(['c', '%']);
        if line.starts_with('c') {
            continue;
        } else if line.starts_with('%') {
            refuse_clauses_after_the_end(&mut scanner)?;
            break;
        } else if line.starts_with('x') {
            return Err(scanner.error("XOR clauses are not supported; write them as ordinary ones"));
        }
        for word in line.split_whitespace() {
            match scanner.whole(word, "a literal", -(variables as i64)..=variables as i64)? {
                _ if listed == announced => {
                    let message = format!(
                        "it has more than the {announced} clauses of its header; correct that"
                    );
                    return Err(scanner.error(message));
                }
                0 => {
                    sat.add_clause(&mut clause);
                    listed += 1;
                }
                number => clause.push(literal_of(number)),
            }
            // A number such as `+1`, `1.0` or `1e3` is accepted, but is not strict DIMACS.
            sat.is_irregular |= word.contains(['+', '.', 'e', 'E']);
        }
    }
    if !clause.is_empty() && listed + 1 == announced {
        file.warn("has no 0 after its last clause, which is taken as whole");
        sat.add_clause(&mut clause);
        sat.is_irregular = true;
    } else if listed != announced {
        return Err(scanner.error(format!(
            "it ends after {listed} of {announced} clauses; check the header, and that the file \
             is whole"
        )));
    }
    Ok(sat)
}

struct CnfHeader {
    variables: usize,
    clauses: usize,
}

fn read_header(line: &str, scanner: &Scanner<'_>) -> Result<CnfHeader, String> {
    match line.split_whitespace().take(5).collect::<Vec<_>>()[..] {
        ["p", "cnf", variables, clauses] => Ok(CnfHeader {
            variables: scanner.size(variables, "variables", 1, MOST_VARIABLES)?,
            clauses: scanner.size(clauses, "clauses", 0, MOST_CLAUSES)?,
        }),
        ["p", "wcnf", ..] => {
            Err(scanner
                .error("weighted clauses (`wcnf`) are not supported; use `kind = \"external\"`"))
        }
        _ => Err(scanner
            .error(format!("`{}` is no header; write `p cnf VARIABLES CLAUSES`", shown(line)))),
    }
}

/// Checks that only `0` and comments follow a line with `%`, which is how SATLIB ends its files.
fn refuse_clauses_after_the_end(scanner: &mut Scanner<'_>) -> Result<(), String> {
    while let Some(line) = scanner.line() {
        if line != "0" && !line.starts_with('c') {
            return Err(scanner
                .error(format!("`{}` follows the closing `%`; remove one of them", shown(line))));
        }
    }
    Ok(())
}

pub fn write(sat: &Sat) -> String {
    let header = format!("p cnf {} {}\n", sat.variables, sat.clauses.count());
    sat.clauses().fold(header, |text, clause| text + &words(clause.chain([0])) + "\n")
}
