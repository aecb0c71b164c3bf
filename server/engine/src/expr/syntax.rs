//! The text of an expression or a `SELECT`, checked as far as it can be without knowing the fields.
//!
//! Names are folded to lower case here, and schemas likewise, so that they match in any case.

use std::collections::HashMap;

use datafusion::sql::sqlparser::{
    ast::{Expr, Statement},
    dialect::GenericDialect,
    keywords::Keyword,
    parser::{Parser, ParserError},
    tokenizer::{Token, TokenWithSpan, Tokenizer},
};
use indexmap::IndexMap;
use lenswork_tables::{FieldType, names};

use super::limits;
use crate::dsa::{Param, is_identifier};

#[derive(Clone)]
pub struct Syntax {
    tokens: Vec<TokenWithSpan>,
    /// Each folded word as the author wrote it, and whether that was after `AS`.
    spellings: HashMap<String, (String, bool)>,
}

impl Syntax {
    pub fn new(text: &str, params: &IndexMap<String, Param>) -> Result<Self, String> {
        let mut tokens = Tokenizer::new(&GenericDialect, text)
            .tokenize_with_location()
            .map_err(|error| format!("this is not valid SQL: {error}"))?;
        tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
        limits::check(&tokens)?;
        free_clause_words(&mut tokens);
        let mut spellings: HashMap<String, (String, bool)> = HashMap::new();
        let mut is_alias = false;
        for TokenWithSpan { token, .. } in &mut tokens {
            let follows_as =
                std::mem::replace(&mut is_alias, matches!(token, Token::Word(word) if word.keyword == Keyword::AS));
            match token {
                Token::Word(word) => {
                    let written = std::mem::take(&mut word.value);
                    word.value = names::fold(&written);
                    if follows_as || !spellings.contains_key(&word.value) {
                        spellings.insert(word.value.clone(), (written, follows_as));
                    }
                }
                Token::Placeholder(placeholder) => {
                    let name = placeholder.trim_start_matches('$');
                    let unknown = || format!("there is no parameter `{name}`; {}", names::hint(name, params.keys()));
                    *placeholder =
                        format!("${}", params.keys()[names::position(params.keys(), name).ok_or_else(unknown)?]);
                }
                _ => {}
            }
        }
        Ok(Self { tokens, spellings })
    }

    /// As [`Self::new`], for text that must be one expression.
    pub fn of_expression(text: &str, params: &IndexMap<String, Param>) -> Result<Self, String> {
        let syntax = Self::new(text, params)?;
        syntax.expression()?;
        Ok(syntax)
    }

    /// The expression, with each parameter as a column of its name.
    pub fn expression(&self) -> Result<Expr, String> {
        let column = |placeholder: &str| vec![Token::make_word(placeholder, Some('"'))];
        self.parse(column, |parser| parser.parse_expr())
    }

    /// The statement, with each parameter as a literal: its text, unless it is NULL, and its type.
    pub fn statement(&self, value: impl Fn(&str) -> (Option<String>, FieldType)) -> Result<Statement, String> {
        let literal = |placeholder: &str| match value(&placeholder[1..]) {
            (Some(text), FieldType::Text) => vec![Token::SingleQuotedString(text)],

            (text, kind) => typed_literal(text, kind),
        };
        self.parse(literal, |parser| parser.parse_statement().inspect(|_| _ = parser.consume_token(&Token::SemiColon)))
    }

    fn parse<T>(
        &self,
        param: impl Fn(&str) -> Vec<Token>,
        parse: impl Fn(&mut Parser<'_>) -> Result<T, ParserError>,
    ) -> Result<T, String> {
        let tokens = self.tokens.iter().flat_map(|TokenWithSpan { token, span }| {
            let parts = match token {
                Token::Placeholder(name) => param(name),
                // Only a number with a point alone is a decimal: 1e20 is a float, as elsewhere in SQL.
                Token::Number(digits, _) if digits.contains(['e', 'E']) => {
                    typed_literal(Some(digits.clone()), FieldType::Number)
                }
                other => vec![other.clone()],
            };
            parts.into_iter().map(|part| TokenWithSpan::new(part, *span))
        });
        let mut parser = Parser::new(&GenericDialect).with_tokens_with_locations(tokens.collect());
        parse(&mut parser).and_then(|parsed| parser.expect_token(&Token::EOF).map(|_| parsed)).map_err(|error| {
            match error {
                ParserError::RecursionLimitExceeded => {
                    "this is nested too deeply; split it over several fields or steps".to_owned()
                }
                other => {
                    format!("this is not valid SQL: {}", other.to_string().trim_start_matches("sql parser error: "))
                }
            }
        })
    }

    /// Its words, folded. The fields that it reads are among them.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.spellings.keys().cloned()
    }

    /// Whether it has `name` without the quotes that its signs or spaces need.
    pub fn has_bare(&self, name: &str) -> bool {
        let code = self
            .tokens
            .iter()
            .map(|it| it.token.to_string())
            .map(|it| if it.starts_with(['\'', '"']) { "'".to_owned() } else { it });
        !is_identifier(name)
            && name.contains(char::is_alphabetic)
            && !name.chars().all(char::is_alphanumeric)
            && code.collect::<String>().contains(&names::fold(name).replace(' ', ""))
    }

    /// How the author wrote a folded word.
    pub fn spelling<'a>(&'a self, folded: &'a str) -> &'a str {
        self.spellings.get(folded).map_or(folded, |(written, _)| written)
    }

    /// How the author wrote a folded word after `AS`, if they did.
    pub fn alias(&self, folded: &str) -> Option<&str> {
        self.spellings.get(folded).filter(|(_, is_alias)| *is_alias).map(|(written, _)| written.as_str())
    }
}

/// `cluster`, which `match` makes, and its kin start a clause only before `BY`. Elsewhere they are names.
fn free_clause_words(tokens: &mut [TokenWithSpan]) {
    let mut next = Keyword::NoKeyword;
    for TokenWithSpan { token, .. } in tokens.iter_mut().rev() {
        let Token::Word(word) = token else {
            next = Keyword::NoKeyword;
            continue;
        };
        if matches!(word.keyword, Keyword::CLUSTER | Keyword::DISTRIBUTE | Keyword::SORT) && next != Keyword::BY {
            word.keyword = Keyword::NoKeyword;
        }
        next = word.keyword;
    }
}

fn typed_literal(text: Option<String>, kind: FieldType) -> Vec<Token> {
    let mut cast = Tokenizer::new(&GenericDialect, &format!("cast(null as {kind})")).tokenize().unwrap_or_default();
    // The value goes in as a token, so it is never read as SQL.
    cast.splice(2..3, [text.map_or(Token::make_keyword("null"), Token::SingleQuotedString)]);
    cast
}
