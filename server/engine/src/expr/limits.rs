//! Refuses SQL that would exhaust the stack, the memory or the time while it is parsed and planned.
//!
//! All is counted on tokens, since even dropping a deep tree recurses.

use std::collections::HashMap;

use datafusion::sql::sqlparser::{
    keywords::Keyword,
    tokenizer::{Token, TokenWithSpan},
};
use lenswork_tables::names;

/// Planning and evaluating recurse once for each operator of a chain.
const MAX_CHAIN: usize = 500;
/// The most tokens that a text may grow by in planning, beyond a few times its own.
const MAX_GROWTH: u64 = 500_000;

pub fn check(tokens: &[TokenWithSpan]) -> Result<(), String> {
    if longest_chain(tokens) > MAX_CHAIN {
        Err(format!("this chains more than {MAX_CHAIN} operators; use IN (...), a lookup or several steps"))
    } else if planned_size(tokens) > MAX_GROWTH + 8 * tokens.len() as u64 {
        Err(format!(
            "this grows to more than {MAX_GROWTH} parts when it is planned, since each level of COALESCE, BETWEEN, CAST or \
             WITH repeats the one inside it; split it over several fields or steps"
        ))
    } else {
        Ok(())
    }
}

fn keyword(token: &Token) -> Keyword {
    if let Token::Word(word) = token { word.keyword } else { Keyword::NoKeyword }
}

const WORD_OPERATORS: [Keyword; 15] = {
    use Keyword::*;
    [AND, OR, XOR, IS, IN, LIKE, ILIKE, RLIKE, REGEXP, SIMILAR, AT, COLLATE, OVERLAPS, MEMBER, OPERATOR]
};

/// An upper bound on how deep the operators nest.
fn longest_chain(tokens: &[TokenWithSpan]) -> usize {
    /// Within a pair of brackets: the operators of the current item, the deepest bracket in it, and the deepest item.
    #[derive(Default)]
    struct Level {
        operators: usize,
        inner: usize,
        deepest: usize,
        /// These chain whole clauses, across commas.
        unions: usize,
        /// Whether a comma joins tables.
        is_in_from: bool,
    }
    let mut levels = vec![Level::default()];
    let close = |level: Level| level.deepest.max(level.operators + level.inner) + level.unions;
    let mut before = Keyword::NoKeyword;
    for TokenWithSpan { token, .. } in tokens {
        let depth = levels.len() - 1;
        let level = &mut levels[depth];
        let keyword = keyword(token);
        level.is_in_from = match (std::mem::replace(&mut before, keyword), keyword) {
            (before, Keyword::FROM) if before != Keyword::DISTINCT => true,
            (_, Keyword::BY | Keyword::SELECT | Keyword::VALUES) => false,
            _ => level.is_in_from,
        };
        match (token, keyword) {
            (Token::LParen | Token::LBracket, _) | (_, Keyword::CASE) => {
                level.operators += usize::from(*token == Token::LBracket);
                levels.push(Level::default());
            }
            (Token::RParen | Token::RBracket, _) | (_, Keyword::END) if depth > 0 => {
                let inner = levels.pop().map_or(0, close);
                levels[depth - 1].inner = levels[depth - 1].inner.max(inner);
            }
            (Token::Comma, _) if level.is_in_from => level.unions += 1,
            (Token::Comma, _) | (_, Keyword::WHEN | Keyword::THEN | Keyword::ELSE) => {
                level.deepest =
                    level.deepest.max(std::mem::take(&mut level.operators) + std::mem::take(&mut level.inner));
            }
            (_, Keyword::UNION | Keyword::EXCEPT | Keyword::INTERSECT | Keyword::MINUS | Keyword::JOIN) => {
                level.unions += 1
            }
            _ if WORD_OPERATORS.contains(&keyword) => level.operators += 1,
            (
                Token::Word(_)
                | Token::Number(..)
                | Token::SingleQuotedString(_)
                | Token::Placeholder(_)
                | Token::Period,
                _,
            ) => {}
            _ => level.operators += 1,
        }
    }
    levels.into_iter().map(close).sum()
}

/// An upper bound on the tokens that parsing and planning go through.
fn planned_size(tokens: &[TokenWithSpan]) -> u64 {
    /// Within a pair of brackets: the size of the current item, and of those before it.
    #[derive(Default)]
    struct Level {
        item: u64,
        earlier: u64,
        /// The size of the item up to its last AND or OR.
        operand_start: u64,
        /// The folded word before the bracket.
        opener: String,
        /// The name that a `WITH` gives it.
        name: Option<String>,
    }
    /// These become a CASE that has each argument but the last twice.
    const REPEATERS: [&str; 3] = ["coalesce", "nvl", "ifnull"];
    /// After a mistake in their brackets, the parser reads those again as an ordinary call.
    const RETRIED: &str = "array cast ceil convert current_catalog current_date current_time current_timestamp \
        current_user floor localtime localtimestamp map not overlay position safe_cast session_user struct substr \
        substring try_cast try_convert user";
    let twice = |size: u64| size.saturating_mul(2);
    let word = |at: Option<usize>| match at.and_then(|at| tokens.get(at)).map(|it| &it.token) {
        Some(Token::Word(word)) => names::fold(&word.value),
        _ => String::new(),
    };
    let close = |levels: &mut Vec<Level>, named: &mut HashMap<String, u64>| {
        let Level { item, earlier, opener, name, .. } = levels.pop().unwrap_or_default();
        let size = item.saturating_add(earlier);
        let size = if RETRIED.split(' ').any(|retried| retried == opener) { twice(size) } else { size };
        named.extend(name.map(|name| (name, size)));
        levels.last_mut().into_iter().for_each(|outer| outer.item = outer.item.saturating_add(size));
        size
    };

    let (mut levels, mut named) = (vec![Level::default()], HashMap::new());
    for (at, TokenWithSpan { token, .. }) in tokens.iter().enumerate() {
        let depth = levels.len() - 1;
        let level = &mut levels[depth];
        level.item = level.item.saturating_add(1);
        match (token, keyword(token)) {
            (Token::LParen | Token::LBracket, _) => {
                let opener = word(at.checked_sub(1));
                let name = (opener == "as").then(|| word(name_before(&tokens[..at - 1])));
                levels.push(Level { opener, name, ..Level::default() });
            }
            (_, Keyword::CASE) => levels.push(Level::default()),
            (Token::RParen | Token::RBracket, _) | (_, Keyword::END) if depth > 0 => _ = close(&mut levels, &mut named),
            (_, Keyword::AND | Keyword::OR) => level.operand_start = level.item,
            // It has its left side twice.
            (_, Keyword::BETWEEN) => level.item = level.item.saturating_add(level.item - level.operand_start),
            // A short CASE of truth values has each condition twice.
            (Token::Comma, _) | (_, Keyword::THEN | Keyword::WHEN) => {
                let repeats = keyword(token) == Keyword::THEN
                    || *token == Token::Comma && REPEATERS.contains(&level.opener.as_str());
                let item = std::mem::take(&mut level.item);
                level.operand_start = 0;
                level.earlier = level.earlier.saturating_add(if repeats { twice(item) } else { item });
            }
            (Token::Word(_), _) if !named.is_empty() && may_be_table(tokens, at) => {
                level.item = level.item.saturating_add(named.get(&word(Some(at))).copied().unwrap_or(0));
            }
            _ => {}
        }
    }
    (0..levels.len()).map(|_| close(&mut levels, &mut named)).last().unwrap_or(0)
}

/// Where the name stands in tokens that end with `name` or `name (a, b)`.
fn name_before(tokens: &[TokenWithSpan]) -> Option<usize> {
    let is_bracket = |it: &TokenWithSpan| matches!(it.token, Token::LParen | Token::RParen);
    match tokens.split_last()? {
        (last, before) if last.token == Token::RParen => before.iter().rposition(is_bracket)?.checked_sub(1),
        (_, before) => Some(before.len()),
    }
}

fn may_be_table(tokens: &[TokenWithSpan], at: usize) -> bool {
    let before = &tokens[at.saturating_sub(1)].token;
    (*before == Token::Comma || matches!(keyword(before), Keyword::FROM | Keyword::JOIN))
        && tokens.get(at + 1).is_none_or(|after| after.token != Token::Period)
}
