//! Splits a line from one of the files of the tuner irace into tokens. All its files use R's
//! syntax.

#[derive(Clone, Debug, PartialEq)]
pub enum RToken {
    /// A name, a number or a value without quotes.
    Word(String),
    Quoted(String),
    Symbol(&'static str),
}

/// The operators and punctuation. Of two that begin alike, the longer comes first, so that it wins.
const SYMBOLS: [&str; 17] =
    ["%in%", "<-", "<=", ">=", "==", "!=", "&&", "||", "<", ">", "=", "!", "&", "|", "(", ")", ","];

impl RToken {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Word(text) | Self::Quoted(text) => Some(text),
            Self::Symbol(_) => None,
        }
    }
}

/// Splits `line`, up to any comment. Returns `None` if a quote is not closed.
pub fn tokens(line: &str) -> Option<Vec<RToken>> {
    let symbol_at = |text: &str| SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol));
    let (mut rest, mut all) = (line.trim_start(), Vec::new());
    while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
        let length = if let '"' | '\'' = first {
            let (text, _) = rest[1..].split_once(first)?;
            all.push(RToken::Quoted(text.replace("\\\\", "\\")));
            // The two quotes are consumed too.
            text.len() + 2
        } else if let Some(symbol) = symbol_at(rest) {
            all.push(RToken::Symbol(symbol));
            symbol.len()
        } else {
            let ends_word = |&(at, c): &(usize, char)| {
                c.is_whitespace() || "#\"'".contains(c) || symbol_at(&rest[at..]).is_some()
            };
            let length = rest.char_indices().find(ends_word).map_or(rest.len(), |(at, _)| at);
            all.push(RToken::Word(rest[..length].to_owned()));
            length
        };
        rest = rest[length..].trim_start();
    }
    Some(all)
}

/// Parses a list such as `(a, b)` at the start of `tokens`. Returns its values and the tokens after
/// it.
pub fn list(tokens: &[RToken]) -> Option<(Vec<String>, &[RToken])> {
    let inner = tokens.strip_prefix(&[RToken::Symbol("(")])?;
    let end = inner.iter().position(|token| *token == RToken::Symbol(")"))?;
    let value = |tokens: &[RToken]| match tokens {
        [only] => only.text().map(str::to_owned),
        _ => None,
    };
    let values = inner[..end].split(|token| *token == RToken::Symbol(",")).map(value);
    Some((values.collect::<Option<_>>()?, &inner[end + 1..]))
}
