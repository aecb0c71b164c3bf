//! What a statement is, from its words and signs as they go by.

use std::ops::Range;

use super::{Dialect, PlainInsert, Verb};

/// Functions that run the SQL in a string.
const RUNNERS: &str =
    "sp_executesql dblink dblink_exec dblink_open dblink_send_query query_to_xml crosstab ts_stat openquery";
/// What may stand in the row of a plain insert: nothing that could read the rows before it.
const HARMLESS: &str = "and as bigint boolean case cast coalesce current_date current_timestamp date decimal default \
    double else end false int integer is json jsonb lower not now null nullif numeric or precision real text then \
    timestamp timestamptz trim true upper uuid varchar when";
const SESSION_WORDS: &str = "standard_conforming_strings client_encoding names reset discard prepare pragma attach detach set_config sql_mode charset character";

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

#[derive(Default)]
pub struct Outline {
    /// Its first words, in lower case, with a space after each.
    start: String,
    words: usize,
    has_content: bool,
    parentheses: usize,
    /// Inside the body of a trigger or a routine, where a semicolon ends nothing.
    blocks: usize,
    is_routine: bool,
    follows_execute: bool,
    follows_end: bool,
    /// Whether its strings may be run as SQL.
    pub is_nesting: bool,
    /// The first word that changes rows, behind a `WITH`.
    change: Option<Verb>,
    is_concurrent: bool,
    pub may_change_session: bool,
    insert: Insert,
    table: Range<usize>,
    tuple: Range<usize>,
}

/// How far a plain insert has come.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Insert {
    #[default]
    Start,
    Table,
    Columns,
    Tuple,
    Done,
    NotPlain,
}

impl Outline {
    pub fn is_empty(&self) -> bool {
        !self.has_content
    }

    fn starts(&self, words: &str) -> bool {
        self.start.strip_prefix(words).is_some_and(|rest| rest.starts_with(' '))
    }

    pub fn word(&mut self, word: &str, place: Range<usize>) {
        const WORDS_KEPT: usize = 6;
        let is = |known: &str| word.eq_ignore_ascii_case(known);
        if self.words < WORDS_KEPT {
            self.start.extend(word.chars().map(|c| c.to_ascii_lowercase()).chain([' ']));
            self.is_routine |= self.starts("create") && is_among(word, "trigger function procedure");
            self.is_nesting |= self.starts("do") || self.is_routine && !self.start.contains(" trigger ");
            self.is_concurrent |= is("concurrently") && !self.starts("refresh");
        }
        self.words += 1;
        self.has_content = true;
        self.is_nesting |=
            self.follows_execute && is_among(word, "immediate format") || word.len() > 5 && is_among(word, RUNNERS);
        self.follows_execute = is("execute") || is("exec") || is("from") && self.starts("prepare") && self.words == 3;
        if self.is_routine || self.starts("begin not atomic") {
            // `END IF` and its like close nothing that was counted, and the `CASE` of `END CASE` opens nothing.
            let opens =
                if self.follows_end { is_among(word, "if loop while repeat") } else { is("case") && self.blocks > 0 };
            self.blocks += usize::from(opens || is("begin") || is("atomic") && self.words == 3);
            self.blocks = self.blocks.saturating_sub(usize::from(is("end")));
            self.follows_end = is("end");
        }
        if self.change.is_none() && self.starts("with") {
            self.change = change(word);
        }
        self.may_change_session |= is("set_config")
            || is("sql_mode")
            || self.words <= 3 && !self.start.starts_with("insert") && is_among(word, SESSION_WORDS);
        self.insert = match self.insert {
            Insert::Start if self.words == 1 && is("insert") => Insert::Start,
            Insert::Start if self.words == 2 && is("into") => {
                self.table = place.end..place.end;
                Insert::Table
            }
            Insert::Table | Insert::Columns if self.parentheses == 0 && is("values") => Insert::Tuple,
            Insert::Table if !is_among(word, "as select default overriding table with") => self.in_table(place),
            Insert::Columns if self.parentheses > 0 && !is("select") => Insert::Columns,
            Insert::Tuple
                if self.parentheses > 0
                    && (word.starts_with(|c: char| c.is_ascii_digit()) || is_among(word, HARMLESS)) =>
            {
                Insert::Tuple
            }
            _ => Insert::NotPlain,
        };
    }

    fn in_table(&mut self, place: Range<usize>) -> Insert {
        self.table.end = place.end;
        Insert::Table
    }

    /// A literal, a placeholder or a piece of data is coming.
    pub fn value(&mut self) {
        self.has_content = true;
        self.is_nesting |= std::mem::take(&mut self.follows_execute);
        if self.insert != Insert::Tuple {
            self.insert = Insert::NotPlain;
        }
    }

    pub fn quoted_name(&mut self, place: Range<usize>) {
        (self.has_content, self.follows_execute) = (true, false);
        self.insert = match self.insert {
            Insert::Table => self.in_table(place),
            Insert::Columns => Insert::Columns,
            _ => Insert::NotPlain,
        };
    }

    pub fn sign(&mut self, sign: char, at: usize) {
        self.has_content = true;
        self.is_nesting |= std::mem::take(&mut self.follows_execute);
        self.follows_end = false;
        self.parentheses = (self.parentheses + usize::from(sign == '(')).saturating_sub(usize::from(sign == ')'));
        self.insert = match (self.insert, sign, self.parentheses) {
            (Insert::Table, '(', _) => Insert::Columns,
            (Insert::Tuple, '(', 1) => {
                self.tuple.start = at;
                Insert::Tuple
            }
            (Insert::Tuple, ')', 0) => {
                self.tuple.end = at + 1;
                Insert::Done
            }
            (Insert::Table, '.', _) | (Insert::Columns | Insert::Tuple, ..) => self.insert,
            _ => Insert::NotPlain,
        };
    }

    /// Oracle takes a block, and SQL Server a batch, as a whole.
    pub fn ends_at_semicolon(&self, dialect: Dialect) -> bool {
        let is_block = self.is_routine
            || self.starts("declare")
            || self.starts("begin") && self.words > 2
            || self.starts("create or replace package");
        match dialect {
            Dialect::Oracle => self.parentheses == 0 && !is_block && !(self.starts("begin") && self.words > 1),
            Dialect::SqlServer => self.parentheses == 0 && !is_block && !self.starts("merge") && !self.starts("if"),
            _ => self.parentheses == 0 && self.blocks == 0,
        }
    }

    pub fn plain_insert(&self) -> Option<PlainInsert> {
        (self.insert == Insert::Done).then(|| PlainInsert { table: self.table.clone(), tuple: self.tuple.clone() })
    }

    pub fn verb(&self, dialect: Dialect) -> Verb {
        let is_any = |starts: &[&str]| starts.iter().any(|words| self.starts(words));
        let is_self_committing = match dialect {
            Dialect::Sqlite => is_any(&["vacuum"]),
            Dialect::SqlServer => is_any(&["create database", "drop database", "alter database", "backup", "restore"]),
            Dialect::Mysql | Dialect::Oracle => {
                let definitions =
                    ["create", "alter", "drop", "truncate", "rename", "grant", "revoke", "comment", "analyze"];
                let is_temporary =
                    dialect == Dialect::Mysql && self.start.split(' ').take(4).any(|word| word == "temporary");
                let upkeep = ["optimize", "repair", "flush", "lock tables", "lock table", "unlock"];
                is_any(&definitions) && !is_temporary || dialect == Dialect::Mysql && is_any(&upkeep)
            }
            Dialect::Postgres => {
                let objects =
                    ["create database", "drop database", "create tablespace", "drop tablespace", "alter system"];
                self.is_concurrent
                    || is_any(&objects)
                    || is_any(&["vacuum", "reindex database", "reindex schema", "reindex system"])
            }
        };
        let is_control = |starts: &[&str]| {
            let rest = self.start.split_whitespace().skip(1);
            is_any(starts)
                && rest.into_iter().all(|word| is_among(word, "transaction tran work deferred immediate exclusive"))
        };
        match self.change.or_else(|| change(self.start.split(' ').next()?)) {
            Some(verb) => verb,
            None if is_self_committing => Verb::SelfCommitting,
            None if is_any(&["select", "values", "with", "show", "table"]) => Verb::Select,
            // These have no effect inside a transaction, and so must not begin one.
            None if dialect == Dialect::Sqlite && is_any(&["pragma", "attach", "detach"]) => Verb::Select,
            None if is_control(&["begin", "start"]) => Verb::Begin,
            None if is_any(&["commit", "end"]) => Verb::Commit,
            None if is_control(&["rollback", "abort"]) => Verb::Rollback,
            None => Verb::Other,
        }
    }
}

fn change(word: &str) -> Option<Verb> {
    let verbs =
        [("insert", Verb::Insert), ("replace", Verb::Insert), ("update", Verb::Update), ("delete", Verb::Delete)];
    verbs.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(word)).map(|(_, verb)| verb)
}
