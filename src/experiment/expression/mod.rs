//! Parses the expressions that `exclude` takes, such as `"rank > ants / 2"`. They are a small part
//! of the language R, so that those of irace's files can be taken over as they are.
//!
//! An expression has numbers, quoted texts, the names of parameters, arithmetic, comparisons, `&`,
//! `|`, `!`, `%in% c(...)` and a few functions. `evaluation` works out its value.

mod evaluation;

use std::sync::LazyLock;

use regex::Regex;

pub use self::evaluation::Operand;

/// The binary operators, from those that bind the least. `!` binds less than comparisons, and a
/// minus sign less than `^` only.
const OPERATORS: [&[&str]; 7] = [
    &["|", "||"],
    &["&", "&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["+", "-"],
    &["*", "/"],
    &["%in%", "%%", "%/%"],
    &["^"],
];
const TAKE_TEXTS: [&str; 3] = ["==", "!=", "%in%"];
const LEVEL_OF_COMPARISONS: usize = 2;
const LEVEL_OF_POWERS: usize = 6;
/// An expression has at most this many tokens, which bounds the depth of the recursion.
const MOST_TOKENS: usize = 400;

/// Matches a number, a name, a quoted text or name, an operator, a comment, or any other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?";
    let rest = r#"[\w.]+|"[^"]*"|'[^']*'|`[^`]*`|%\S*?%|[=!<>]=|&&|\|\||#.*|\S"#;
    Regex::new(&format!("{number}|{rest}")).expect("the pattern is valid")
});

pub enum Expression {
    Constant(Operand),
    /// The parameter with this index, as the caller of `parse` has numbered it.
    Parameter(usize),
    /// An operator or a function, with its arguments.
    Call(String, Vec<Expression>),
}

/// Gives the index of the parameter with a name, or says why there is none.
pub type Lookup<'l> = &'l mut dyn FnMut(&str) -> Result<usize, String>;

impl Expression {
    /// An error says what is wrong with `text`.
    pub fn parse(text: &str, lookup: Lookup<'_>) -> Result<Self, String> {
        let tokens: Vec<&str> = tokens(text).map(|token| token.as_str()).collect();
        if tokens.len() > MOST_TOKENS {
            return Err("it is too long; split it into several".to_owned());
        }
        let mut parser = ExpressionParser { rest: &tokens, lookup };
        let expression = parser.binary(0)?;
        parser.rest.first().map_or(Ok(expression), |token| Err(unexpected(token)))
    }

    fn text(&self) -> Option<&str> {
        if let Self::Constant(Operand::Text(text)) = self { Some(text) } else { None }
    }

    /// Lists each text that a parameter is compared with, and the index of that parameter.
    pub fn compared_texts(&self) -> Vec<(usize, &str)> {
        let Self::Call(_, arguments) = self else { return Vec::new() };
        let index = |one: &Self| if let Self::Parameter(index) = one { Some(*index) } else { None };
        let parameter = arguments.iter().find_map(index);
        let here = arguments.iter().filter_map(|one| parameter.zip(one.text()));
        here.chain(arguments.iter().flat_map(Self::compared_texts)).collect()
    }

    /// Returns `text` without any comment, and with each name for which `rename` gives another
    /// replaced by that.
    pub fn with_names(text: &str, rename: impl Fn(&str) -> Option<String>) -> String {
        let (mut result, mut end) = (String::new(), 0);
        for token in tokens(text) {
            result += &text[end..token.start()];
            result += rename(token.as_str()).as_deref().unwrap_or(token.as_str());
            end = token.end();
        }
        result
    }
}

fn tokens(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    TOKEN.find_iter(text).filter(|token| !token.as_str().starts_with('#'))
}

fn unexpected(token: &str) -> String {
    format!("`{token}` is not expected there")
}

/// A recursive descent parser, which consumes the tokens in `rest`.
struct ExpressionParser<'t, 'l> {
    rest: &'t [&'t str],
    lookup: Lookup<'l>,
}

impl<'t> ExpressionParser<'t, '_> {
    /// Consumes the next token if it is one of `wanted`.
    fn take(&mut self, wanted: &[&str]) -> Option<&'t str> {
        self.rest.first().filter(|token| wanted.contains(token))?;
        self.rest.split_off_first().copied()
    }

    /// Parses operands that are joined by the operators from `level` on.
    fn binary(&mut self, level: usize) -> Result<Expression, String> {
        let mut left = self.operand()?;
        let level_of = |token| OPERATORS.iter().position(|operators| operators.contains(token));
        while let Some(found) = self.rest.first().and_then(level_of).filter(|&at| at >= level) {
            let operator = self.take(OPERATORS[found]).expect("it has just been found");
            let arguments = if operator == "%in%" && self.rest.starts_with(&["c", "("]) {
                self.rest = &self.rest[2..];
                [left].into_iter().chain(self.arguments()?).collect()
            } else {
                // Only powers are grouped from the right.
                vec![left, self.binary(found + usize::from(found != LEVEL_OF_POWERS))?]
            };
            let is_chained = self.rest.first().and_then(level_of) == Some(LEVEL_OF_COMPARISONS);
            if found == LEVEL_OF_COMPARISONS && is_chained {
                return Err("two comparisons need a `&` between them".to_owned());
            } else if !TAKE_TEXTS.contains(&operator)
                && arguments.iter().any(|one| one.text().is_some())
            {
                return Err(format!("`{operator}` takes no text"));
            }
            left = Expression::Call(operator.to_owned(), arguments);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression, String> {
        let token = *self.rest.split_off_first().ok_or("it ends too early")?;
        let inside = |quote: char| token.strip_prefix(quote)?.strip_suffix(quote);
        let is_name =
            token.starts_with(|first: char| first.is_alphabetic() || "._".contains(first));
        let number = token.trim_end_matches('L').parse().ok().filter(|n: &f64| n.is_finite());
        Ok(match token {
            "!" => Expression::Call("!".into(), vec![self.binary(LEVEL_OF_COMPARISONS)?]),
            "-" => {
                let zero = Expression::Constant(Operand::Number(0.0));
                Expression::Call("-".into(), vec![zero, self.binary(LEVEL_OF_POWERS)?])
            }
            "(" => {
                let inner = self.binary(0)?;
                self.close()?;
                inner
            }
            "true" | "TRUE" => Expression::Constant(Operand::Number(1.0)),
            "false" | "FALSE" => Expression::Constant(Operand::Number(0.0)),
            _ if let Some(number) = number => Expression::Constant(Operand::Number(number)),
            _ if let Some(text) = inside('"').or(inside('\'')) => {
                Expression::Constant(Operand::of_text(text))
            }
            _ if let Some(name) = inside('`') => Expression::Parameter((self.lookup)(name)?),
            _ if is_name && self.take(&["("]).is_some() => {
                let arguments = self.arguments()?;
                evaluation::check_call(token, arguments.len())?;
                Expression::Call(token.to_owned(), arguments)
            }
            _ if is_name => Expression::Parameter((self.lookup)(token)?),
            _ => return Err(unexpected(token)),
        })
    }

    /// Parses the arguments of a function, after their opening bracket.
    fn arguments(&mut self) -> Result<Vec<Expression>, String> {
        let mut arguments = vec![self.binary(0)?];
        while self.take(&[","]).is_some() {
            arguments.push(self.binary(0)?);
        }
        self.close()?;
        Ok(arguments)
    }

    fn close(&mut self) -> Result<(), String> {
        self.take(&[")"]).map(drop).ok_or_else(|| "a bracket is not closed".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::{Expression, Operand};

    /// Evaluates `text` where `a` is 3, `mode` is "fast", and `unset` has no value.
    fn value(text: &str) -> Result<Option<f64>, String> {
        let values = [Some(Operand::Number(3.0)), Some(Operand::of_text("fast")), None];
        let mut lookup = |name: &str| {
            ["a", "mode", "unset"].iter().position(|known| *known == name).ok_or(name.to_owned())
        };
        Ok(Expression::parse(text, &mut lookup)?.number(&|index| values[index].clone()))
    }

    #[test]
    fn expressions_have_the_values_that_r_gives_them() {
        let cases = [
            ("1 + 2 * a ^ 2 - 8 / 4 / 2", Some(18.0)),
            ("-2^2 + 2^3^2 + 2^-1", Some(508.5)),
            ("-7 %% a + -7 %/% 2 * 10L", Some(-38.0)),
            ("min(a, 1e1, 2.5) + max(1, .5) + round(2.5) + ceiling(0.1)", Some(6.5)),
            ("!a > 4 & mode %in% c('slow', \"fast\") # why", Some(1.0)),
            ("a == '3' && mode != 'fast' || FALSE", Some(0.0)),
            ("unset > 1", None),
            ("unset > 1 & a > 5", Some(0.0)),
            ("unset > 1 | a > 2", Some(1.0)),
            ("is.na(unset) + (unset %in% c(1, 2))", Some(1.0)),
        ];
        for (text, expected) in cases {
            assert_eq!(value(text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        let deep = "(".repeat(100_000);
        for text in [
            "",
            "a >",
            "a = 3",
            "(a",
            "a b",
            "b > 1",
            "system('ls')",
            "abs(1, 2)",
            "a == c(1, 2)",
            "1 < a < 3",
            "mode < 'z'",
            &deep,
        ] {
            assert!(value(text).is_err(), "{text}");
        }
    }
}
